-- Up Migration

-- When the folder was copied or cloned, as most of its files' times said at its first import.
ALTER TABLE nightloom.vaults ADD COLUMN copied tstzrange;

-- The passages that a note gained on each day. The day is the user's at that moment, so a change of zone moves none.
CREATE TABLE nightloom.note_days (
  note_id bigint NOT NULL REFERENCES nightloom.notes ON DELETE CASCADE,
  -- '-infinity' for what a note held when only the time of a copy dated it.
  day date NOT NULL,
  user_id text NOT NULL,
  -- The note was made on this day.
  first boolean NOT NULL,
  -- The note's, so that a corrected date shows.
  created_at timestamptz NOT NULL,
  text text NOT NULL,
  hash bigint GENERATED ALWAYS AS (hashtextextended(text, 0)) STORED,
  PRIMARY KEY (note_id, day)
);
CREATE INDEX ON nightloom.note_days (user_id, day);

-- All that makes a user active, and that a digest may read.
CREATE VIEW nightloom.activity AS
SELECT d.* FROM nightloom.note_days d JOIN nightloom.shown_notes n ON n.id = d.note_id AND n.user_id = d.user_id
WHERE d.text <> '' AND isfinite(d.day) AND NOT n.index_only AND split_part(n.source, ':', 1) NOT IN ('feed', 'plugin')
  AND NOT EXISTS (SELECT FROM nightloom.duplicates WHERE note_id = d.note_id);

-- One row for each period in which a user was active, whether or not it has a result yet.
CREATE TABLE nightloom.digests (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  kind text NOT NULL,
  period text NOT NULL,
  first_day date NOT NULL,
  last_day date NOT NULL,
  -- Of the period's activity.
  fingerprint text NOT NULL,
  -- Raised whenever the result must be made again. Work for an older version is thrown away.
  version integer NOT NULL DEFAULT 1,
  stale boolean NOT NULL DEFAULT true,
  -- It has been owed once, so it is owed whenever it is stale, however old it is.
  wanted boolean NOT NULL DEFAULT false,
  -- Set while it is stale and a run has taken it on.
  owed_since timestamptz,
  -- A `Digest` of core/digest.ts.
  result jsonb,
  -- How many rows it had in `digest_notes`, so that the loss of one shows even where no trigger fired.
  note_count integer NOT NULL DEFAULT 0,
  generated_at timestamptz,
  -- Null until it has a result. False while its owner is still to be told.
  announced boolean,
  UNIQUE (user_id, kind, period)
);
CREATE INDEX ON nightloom.digests (kind, last_day) WHERE stale AND owed_since IS NULL;
CREATE INDEX ON nightloom.digests (kind) WHERE stale AND owed_since IS NULL AND wanted;
CREATE INDEX ON nightloom.digests (kind, user_id) WHERE owed_since IS NOT NULL;
CREATE INDEX ON nightloom.digests (kind, user_id) WHERE NOT announced;

-- Every note that a result was made from or names.
CREATE TABLE nightloom.digest_notes (
  digest_id bigint NOT NULL REFERENCES nightloom.digests ON DELETE CASCADE,
  note_id bigint NOT NULL REFERENCES nightloom.notes ON DELETE CASCADE,
  -- Of the note's activity in the period, as it was then. Null for an older note that is only named.
  hash numeric,
  PRIMARY KEY (digest_id, note_id)
);
CREATE INDEX ON nightloom.digest_notes (note_id);

-- A digest that is being made, and its model calls.
CREATE TABLE nightloom.digest_drafts (
  digest_id bigint PRIMARY KEY REFERENCES nightloom.digests ON DELETE CASCADE,
  version integer NOT NULL,
  language text NOT NULL,
  facts jsonb NOT NULL,
  note_count integer NOT NULL
);

CREATE TABLE nightloom.draft_notes (
  digest_id bigint NOT NULL REFERENCES nightloom.digest_drafts ON DELETE CASCADE,
  note_id bigint NOT NULL REFERENCES nightloom.notes ON DELETE CASCADE,
  hash numeric,
  PRIMARY KEY (digest_id, note_id)
);
CREATE INDEX ON nightloom.draft_notes (note_id);

CREATE TABLE nightloom.draft_readings (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  digest_id bigint NOT NULL REFERENCES nightloom.digest_drafts ON DELETE CASCADE,
  position integer NOT NULL,
  reading jsonb NOT NULL,
  findings jsonb,
  -- The call that the findings' translation still needs.
  trip jsonb,
  UNIQUE (digest_id, position)
);

-- Up to where in the change log each user's periods of each kind have been worked out.
CREATE TABLE nightloom.digest_surveys (
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  job text NOT NULL,
  seq bigint NOT NULL,
  PRIMARY KEY (job, user_id)
);

-- Periods that a Schedule's backfill asked for, as they fall in each zone that a user has set ('' for none).
CREATE TABLE nightloom.backfilled_periods (
  kind text NOT NULL,
  zone text NOT NULL,
  period text NOT NULL,
  PRIMARY KEY (kind, zone, period)
);

-- All that may be shown.
CREATE VIEW nightloom.shown_digests AS
SELECT * FROM nightloom.digests d
WHERE result IS NOT NULL AND note_count = (
  -- A look-up by key: before the tables are analysed, a join reads all of the user's notes for each digest.
  SELECT count(*) FROM nightloom.digest_notes s WHERE s.digest_id = d.id
    AND (SELECT n.user_id = d.user_id AND NOT n.index_only FROM nightloom.shown_notes n WHERE n.id = s.note_id));

-- Generated text goes with any note that it was made from, and is then owed again. Rows are locked in one order, so
-- that two deletions cannot deadlock. It runs as its owner, so that an application's role needs rights on `notes` alone.
CREATE FUNCTION nightloom.withdraw_digests(note_ids bigint[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  made bigint[] := ARRAY(SELECT digest_id FROM nightloom.digest_notes WHERE note_id = ANY (note_ids));
  drafted bigint[] := ARRAY(SELECT digest_id FROM nightloom.draft_notes WHERE note_id = ANY (note_ids));
BEGIN
  IF made = '{}' AND drafted = '{}' THEN RETURN; END IF;
  PERFORM FROM nightloom.digests WHERE id = ANY (made || drafted) ORDER BY id FOR NO KEY UPDATE;
  made := made || ARRAY(SELECT digest_id FROM nightloom.digest_notes WHERE note_id = ANY (note_ids));
  DELETE FROM nightloom.digest_drafts WHERE digest_id = ANY (made || drafted);
  DELETE FROM nightloom.digest_notes WHERE digest_id = ANY (made);
  UPDATE nightloom.digests SET stale = true, version = version + 1, owed_since = NULL,
    result = CASE WHEN id <> ALL (made) THEN result END
  WHERE id = ANY (made || drafted);
END $$;
REVOKE EXECUTE ON FUNCTION nightloom.withdraw_digests FROM PUBLIC;

CREATE FUNCTION nightloom.withdraw_note_digests() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM nightloom.withdraw_digests(ARRAY[OLD.id]);
  RETURN OLD;
END $$;

-- Before the cascade, which would take away the rows that say which digests read the note.
CREATE TRIGGER notes_withdraw_digests BEFORE DELETE ON nightloom.notes
  FOR EACH ROW EXECUTE FUNCTION nightloom.withdraw_note_digests();
