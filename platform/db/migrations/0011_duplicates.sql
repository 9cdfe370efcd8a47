-- Up Migration

CREATE FUNCTION nightloom.is_template(key text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT key ~* '(^|/)[0-9 _.-]*(templates?|模板|模版)/'
$$;

-- All that dedupe's view of a note depends on. Unlike `content_hash`, it does not move when a job touches the note.
CREATE VIEW nightloom.note_versions AS
SELECT id AS note_id,
  md5(ROW(user_id, body_hash, title, tags, index_only, extract(epoch FROM created_at), nightloom.is_template(key))::text)
    AS version
FROM nightloom.notes;

-- What dedupe last read of each note. It holds hashes only.
CREATE TABLE nightloom.note_texts (
  note_id bigint PRIMARY KEY REFERENCES nightloom.notes ON DELETE CASCADE,
  user_id text NOT NULL,
  version text NOT NULL,
  -- The same for texts that are equal but for white space and case. Null for a blank note.
  hash text,
  -- Both are empty for a note that is never put to the model.
  keywords integer[] NOT NULL,
  vocabulary integer[] NOT NULL,
  template boolean NOT NULL,
  -- Set anew whenever the note must look for its like again.
  look bigint GENERATED ALWAYS AS IDENTITY,
  read_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON nightloom.note_texts (user_id, hash);
CREATE INDEX ON nightloom.note_texts (user_id, hash) WHERE template;

-- A duplicate has no rows here, so that many copies of one text do not make its keywords common.
CREATE TABLE nightloom.note_keywords (
  user_id text NOT NULL,
  keyword integer NOT NULL,
  note_id bigint NOT NULL REFERENCES nightloom.note_texts ON DELETE CASCADE,
  PRIMARY KEY (user_id, keyword, note_id)
);
CREATE INDEX ON nightloom.note_keywords (note_id);

-- Notes whose mark a person undid.
CREATE TABLE nightloom.kept_notes (
  note_id bigint PRIMARY KEY REFERENCES nightloom.notes ON DELETE CASCADE
);

-- The notes that may be a duplicate or an original. A copy of a template is only a template.
CREATE VIEW nightloom.comparable_notes AS
SELECT t.* FROM nightloom.note_texts t
JOIN nightloom.note_versions v ON v.note_id = t.note_id AND coalesce(v.version = t.version, false)
WHERE t.hash IS NOT NULL
  AND NOT EXISTS (SELECT FROM nightloom.kept_notes k WHERE k.note_id = t.note_id)
  AND NOT EXISTS (SELECT FROM nightloom.note_texts f WHERE f.template AND f.user_id = t.user_id AND f.hash = t.hash);

-- Pairs that passed the guards and wait for the model. The lower hash comes first, here and in the verdicts.
CREATE TABLE nightloom.text_pairs (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text NOT NULL,
  one_id bigint NOT NULL REFERENCES nightloom.note_texts ON DELETE CASCADE,
  other_id bigint NOT NULL REFERENCES nightloom.note_texts ON DELETE CASCADE,
  one_hash text NOT NULL,
  other_hash text NOT NULL,
  nominated_at timestamptz NOT NULL DEFAULT now(),
  UNIQUE (one_id, other_id)
);
CREATE INDEX ON nightloom.text_pairs (other_id);
CREATE INDEX ON nightloom.text_pairs (user_id);

CREATE TABLE nightloom.text_verdicts (
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  one_hash text NOT NULL,
  other_hash text NOT NULL,
  same boolean NOT NULL,
  model text NOT NULL,
  judged_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (user_id, one_hash, other_hash)
);

-- A user's marks are always written together, under one lock, which is what rules out a chain.
CREATE TABLE nightloom.duplicate_marks (
  note_id bigint PRIMARY KEY REFERENCES nightloom.notes ON DELETE CASCADE,
  user_id text NOT NULL,
  -- The row outlives its original, so that the next run knows which note was freed.
  original_id bigint REFERENCES nightloom.notes ON DELETE SET NULL,
  version text NOT NULL,
  original_version text NOT NULL,
  -- The texts are equal, and no model was asked.
  equal boolean NOT NULL,
  marked_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON nightloom.duplicate_marks (original_id);
CREATE INDEX ON nightloom.duplicate_marks (user_id, note_id);

-- What a user's marks were last made from, and how often they have been made.
CREATE TABLE nightloom.dedupe_states (
  user_id text PRIMARY KEY REFERENCES nightloom.users ON DELETE CASCADE,
  fingerprint numeric NOT NULL,
  round bigint NOT NULL DEFAULT 1
);

-- The marks that hold right now. One lifts in the very transaction that changes either note.
CREATE VIEW nightloom.duplicates AS
SELECT m.note_id, m.original_id FROM nightloom.duplicate_marks m
JOIN nightloom.note_versions n ON n.note_id = m.note_id AND coalesce(n.version = m.version, false)
JOIN nightloom.note_versions o ON o.note_id = m.original_id AND coalesce(o.version = m.original_version, false);
