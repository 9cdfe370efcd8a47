-- Up Migration

-- An application's table whose rows are notes, with the source `table:<name>`. Applications keep the SQL of
-- `nightloom follow` in their own migrations, so what it writes and calls here must stay as it is.
CREATE TABLE nightloom.followed_tables (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name text NOT NULL UNIQUE,
  -- Null once it is on its way out.
  mapping jsonb,
  -- A comparison reads the `rows` and then the `notes`. The other two end the following. Null when at rest.
  phase text CHECK (phase IN ('rows', 'notes', 'deleting', 'releasing')),
  place text[],
  rows_read bigint NOT NULL DEFAULT 0,
  -- Raised by every page.
  version bigint NOT NULL DEFAULT 0,
  -- This comparison was asked for, so what it finds is no sign of a broken trigger.
  expected boolean NOT NULL DEFAULT true,
  -- The SQLSTATE with which the trigger failed before this comparison.
  failure text,
  began_at timestamptz,
  -- Null until the first comparison, the backfill, is through.
  ended_at timestamptz,
  -- A command is doing the pages itself, and the job stands by.
  leased_until timestamptz
);

-- It has no unique key, so that the application's transactions never wait for each other here.
CREATE TABLE nightloom.comparison_requests (
  name text NOT NULL REFERENCES nightloom.followed_tables (name) ON DELETE CASCADE,
  failure text
);

CREATE TABLE nightloom.refused_rows (
  name text NOT NULL REFERENCES nightloom.followed_tables (name) ON DELETE CASCADE,
  row_hash text NOT NULL,
  -- As the row has them, cut short. They need be neither a user nor a key.
  user_id text,
  key text,
  reason text NOT NULL,
  PRIMARY KEY (name, row_hash)
);
CREATE INDEX ON nightloom.refused_rows (user_id);

-- Keeps a deleted user's rows from bringing them back, for as long as there are any.
CREATE TABLE nightloom.erased_users (
  name text NOT NULL REFERENCES nightloom.followed_tables (name) ON DELETE CASCADE,
  user_hash text NOT NULL,
  PRIMARY KEY (name, user_hash)
);

CREATE FUNCTION nightloom.record_erasure() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  WITH refused AS (DELETE FROM nightloom.refused_rows WHERE user_id = OLD.id RETURNING name)
  INSERT INTO nightloom.erased_users SELECT name, md5(OLD.id) FROM nightloom.followed_tables f
  WHERE ended_at IS NULL OR name IN (SELECT name FROM refused)
    OR EXISTS (SELECT FROM nightloom.notes WHERE user_id = OLD.id AND source = 'table:' || f.name)
  ON CONFLICT DO NOTHING;
  RETURN OLD;
END $$;

-- Before the cascade, which takes the notes that show whether the user has rows.
CREATE TRIGGER users_record_erasure BEFORE DELETE ON nightloom.users
  FOR EACH ROW EXECUTE FUNCTION nightloom.record_erasure();

CREATE FUNCTION nightloom.hash_row(owner text, key text) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT md5(ROW(owner, key)::text)
$$;

-- All that the tables of users and notes would refuse, found without an error, which would take its whole statement along.
CREATE FUNCTION nightloom.row_fault(owner text, key text, body text, created timestamptz, updated timestamptz)
RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE
    WHEN owner IS NULL THEN 'no_user'
    WHEN length(owner) NOT BETWEEN 1 AND 128 OR owner ~ '[\x01-\x1f\x7f]' THEN 'bad_user'
    WHEN key IS NULL THEN 'no_key'
    WHEN octet_length(key) > 1024 THEN 'long_key'
    WHEN body IS NULL THEN 'no_text'
    WHEN octet_length(body) > 5242880 THEN 'long_text'
    WHEN least(created, updated) < '0001-01-01Z' OR greatest(created, updated) >= '10000-01-01Z' THEN 'bad_date'
  END
$$;

-- Makes the row's note, or records why it has none. A null date or `private` leaves the note's as it is. True if the note
-- was behind although the row had not been refused.
CREATE FUNCTION nightloom.put_row(followed text, owner text, note_key text, note_body text, note_title text,
  private boolean, created timestamptz, updated timestamptz) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  own text := 'table:' || followed;
  fault text := nightloom.row_fault(owner, note_key, note_body, created, updated);
  written boolean;
BEGIN
  IF NOT EXISTS (SELECT FROM nightloom.users WHERE id = owner) THEN
    IF EXISTS (SELECT FROM nightloom.erased_users WHERE name = followed AND user_hash = md5(owner)) THEN RETURN false; END IF;
    IF fault IS NULL THEN INSERT INTO nightloom.users (id) VALUES (owner) ON CONFLICT DO NOTHING; END IF;
  END IF;

  IF fault IS NULL THEN
    -- A note that is left as it is gets locked all the same, so that a comparison cannot delete it meanwhile.
    INSERT INTO nightloom.notes AS n (user_id, key, source, body, title, index_only, created_at, updated_at)
    VALUES (owner, note_key, own, note_body, note_title, private IS TRUE,
      coalesce(created, least(updated, now())), coalesce(updated, created, now()))
    ON CONFLICT (user_id, key) DO UPDATE SET source = own, body = note_body, title = note_title,
      index_only = coalesce(private, n.index_only), created_at = coalesce(created, n.created_at),
      updated_at = coalesce(updated, CASE WHEN n.body_hash = excluded.body_hash THEN n.updated_at ELSE now() END)
    WHERE (n.source = own OR (n.source = 'api' AND n.body_hash = excluded.body_hash))
      AND (n.source <> own OR n.body_hash <> excluded.body_hash OR n.title IS DISTINCT FROM note_title
        OR n.index_only <> private OR n.created_at <> created OR n.updated_at <> updated);
    written := FOUND;
    IF NOT written THEN
      SELECT 'taken' INTO fault FROM nightloom.notes WHERE user_id = owner AND key = note_key AND source <> own;
    END IF;
  ELSE
    DELETE FROM nightloom.notes WHERE user_id = owner AND key = note_key AND source = own;
    written := FOUND;
  END IF;

  IF fault IS NULL THEN
    DELETE FROM nightloom.refused_rows WHERE name = followed AND row_hash = nightloom.hash_row(owner, note_key);
    RETURN written AND NOT FOUND;
  END IF;
  INSERT INTO nightloom.refused_rows AS r
  VALUES (followed, nightloom.hash_row(owner, note_key), left(owner, 128), left(note_key, 200), fault)
  ON CONFLICT (name, row_hash) DO UPDATE SET reason = fault WHERE r.reason <> fault;
  RETURN written;
END $$;

-- `error` is the SQLSTATE that kept a write from its notes. Losing to another transaction is no failure of the trigger.
CREATE FUNCTION nightloom.request_comparison(followed text, error text DEFAULT NULL) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  failed text := CASE WHEN error !~ '^(40|55P03|23503)' THEN error END;
  is_first boolean := NOT EXISTS (SELECT FROM nightloom.comparison_requests WHERE name = followed);
BEGIN
  -- A comparison may take an earlier request before this write commits, so only a lasting failure goes without its own.
  INSERT INTO nightloom.comparison_requests SELECT followed, failed
  WHERE NOT EXISTS (SELECT FROM nightloom.comparison_requests WHERE name = followed AND failure = failed);
  IF NOT is_first OR NOT pg_try_advisory_xact_lock(hashtextextended('nightloom:table-sync', 0)) THEN RETURN; END IF;
  BEGIN
    INSERT INTO nightloom.wakeups AS w (job, cause, owed) VALUES ('table-sync', 'retry', 1)
    ON CONFLICT (job, owner, cause) DO UPDATE SET owed = w.owed + 1,
      owed_since = CASE WHEN w.owed > w.sent THEN w.owed_since ELSE now() END;
  EXCEPTION WHEN lock_not_available OR serialization_failure THEN
    -- The job's next timed run finds the request.
  END;
END $$;

CREATE FUNCTION nightloom.drop_row(followed text, owner text, note_key text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM nightloom.notes WHERE user_id = owner AND key = note_key AND source = 'table:' || followed;
  IF FOUND THEN RETURN; END IF;
  DELETE FROM nightloom.refused_rows WHERE name = followed AND row_hash = nightloom.hash_row(owner, note_key);
  -- A comparison may have made the note since this transaction took its snapshot.
  IF NOT FOUND AND current_setting('transaction_isolation') <> 'read committed' THEN
    PERFORM nightloom.request_comparison(followed);
  END IF;
END $$;

-- TRUNCATE is expected to be quick, so the notes of a large table are left to a comparison.
CREATE FUNCTION nightloom.drop_all_rows(followed text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM nightloom.notes WHERE id = ANY (ARRAY(SELECT id FROM nightloom.notes WHERE source = 'table:' || followed LIMIT 5000));
  DELETE FROM nightloom.refused_rows WHERE name = followed;
  PERFORM nightloom.request_comparison(followed);
END $$;
