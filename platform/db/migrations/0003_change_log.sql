-- Up Migration

-- A row says only "look at this key". The relay reads what the key holds, so the order of rows cannot mislead it.
CREATE TABLE nightloom.outbox (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text NOT NULL,
  key text NOT NULL,
  -- Found by a backstop, not by the trigger.
  rescued boolean NOT NULL DEFAULT false,
  queued_at timestamptz NOT NULL DEFAULT now()
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);

-- Runs as its owner, so that an application's role needs rights on `notes` alone.
CREATE FUNCTION nightloom.queue_changes() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF TG_OP = 'DELETE' THEN
    INSERT INTO nightloom.outbox (user_id, key) SELECT user_id, key FROM old_notes;
  ELSIF TG_OP = 'UPDATE' THEN
    INSERT INTO nightloom.outbox (user_id, key)
    SELECT DISTINCT user_id, key
    FROM (SELECT id, user_id, key, content_hash FROM old_notes
          UNION ALL SELECT id, user_id, key, content_hash FROM new_notes) versions
    GROUP BY id, user_id, key, content_hash HAVING count(*) = 1;
  ELSE
    INSERT INTO nightloom.outbox (user_id, key) SELECT user_id, key FROM nightloom.notes;
  END IF;
  RETURN NULL;
END $$;

-- Most inserts are of one note, for which a transition table and a search path of its own would cost over half as much
-- again. It is safe without that path only while it names no function, operator or type, and no table without its schema.
CREATE FUNCTION nightloom.queue_new_note() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
  INSERT INTO nightloom.outbox (user_id, key) VALUES (NEW.user_id, NEW.key);
  RETURN NULL;
END $$;

CREATE TRIGGER notes_outbox_insert AFTER INSERT ON nightloom.notes
  FOR EACH ROW EXECUTE FUNCTION nightloom.queue_new_note();
CREATE TRIGGER notes_outbox_update AFTER UPDATE ON nightloom.notes
  REFERENCING OLD TABLE AS old_notes NEW TABLE AS new_notes FOR EACH STATEMENT EXECUTE FUNCTION nightloom.queue_changes();
CREATE TRIGGER notes_outbox_delete AFTER DELETE ON nightloom.notes
  REFERENCING OLD TABLE AS old_notes FOR EACH STATEMENT EXECUTE FUNCTION nightloom.queue_changes();
CREATE TRIGGER notes_outbox_truncate BEFORE TRUNCATE ON nightloom.notes
  FOR EACH STATEMENT EXECUTE FUNCTION nightloom.queue_changes();

-- The change log. It is written under one lock, so `seq` rises in commit order.
CREATE TABLE nightloom.sync_operations (
  seq bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  key text NOT NULL,
  op text NOT NULL CHECK (op IN ('put', 'delete')),
  rescued boolean NOT NULL,
  logged_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON nightloom.sync_operations (user_id, seq);
CREATE INDEX ON nightloom.sync_operations (logged_at) WHERE rescued;

-- What the change log last saw at each key.
CREATE TABLE nightloom.note_heads (
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  key text NOT NULL,
  note_id bigint NOT NULL,
  content_hash text NOT NULL,
  body_hash text NOT NULL,
  -- When this body arrived, whatever dates the note claims.
  written_at timestamptz NOT NULL,
  -- It came in bulk or with an old date, so it is backlog and not a fresh write.
  imported boolean NOT NULL,
  -- Set anew by every change, and cleared by the parser only if it is still what the parser saw.
  unparsed bigint,
  PRIMARY KEY (user_id, key)
);
CREATE INDEX ON nightloom.note_heads (user_id) WHERE unparsed IS NOT NULL;

CREATE TABLE nightloom.user_heads (
  user_id text PRIMARY KEY REFERENCES nightloom.users ON DELETE CASCADE,
  seq bigint NOT NULL,
  changed_at timestamptz NOT NULL
);
CREATE INDEX ON nightloom.user_heads (seq);

-- One row for each signal to each workflow, due while `owed` is ahead of `sent`. For a write the two are places in
-- the change log, and otherwise counters.
CREATE TABLE nightloom.wakeups (
  job text NOT NULL,
  user_id text REFERENCES nightloom.users ON DELETE CASCADE,
  owner text GENERATED ALWAYS AS (coalesce(user_id, '')) STORED,
  cause text NOT NULL CHECK (cause IN ('write', 'retry', 'request')),
  owed bigint NOT NULL,
  owed_since timestamptz NOT NULL DEFAULT now(),
  sent bigint NOT NULL DEFAULT 0,
  sent_at timestamptz,
  not_before timestamptz NOT NULL DEFAULT now(),
  failures integer NOT NULL DEFAULT 0,
  PRIMARY KEY (job, owner, cause)
);
CREATE INDEX ON nightloom.wakeups (not_before) WHERE owed > sent;
CREATE INDEX ON nightloom.wakeups (user_id);
