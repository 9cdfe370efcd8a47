-- Up Migration

-- The note and content hash whose names were last read at this key, so that an edit is found without a scan.
ALTER TABLE nightloom.note_heads ADD named text;
CREATE INDEX ON nightloom.note_heads (user_id) WHERE named IS DISTINCT FROM note_id::text || content_hash;

-- What prose may call a note. A term is a hash of some words and their user.
CREATE TABLE nightloom.link_names (
  note_id bigint NOT NULL REFERENCES nightloom.notes ON DELETE CASCADE,
  user_id text NOT NULL,
  name text NOT NULL,
  origin text NOT NULL CHECK (origin IN ('file', 'title', 'part', 'former')),
  -- The term of its first words, by which a text finds the names in it.
  opening integer NOT NULL,
  -- Terms that a misspelling of it still has.
  cues integer[] NOT NULL,
  PRIMARY KEY (note_id, name)
);
CREATE INDEX ON nightloom.link_names (opening);
CREATE INDEX ON nightloom.link_names USING gin (cues) WITH (gin_pending_list_limit = 64);

-- By these a new name finds the older notes that hold it, and a note those on its subject.
CREATE TABLE nightloom.link_terms (
  note_id bigint PRIMARY KEY REFERENCES nightloom.notes ON DELETE CASCADE,
  user_id text NOT NULL,
  terms integer[] NOT NULL,
  keywords integer[] NOT NULL
);
ALTER TABLE nightloom.link_terms ALTER terms SET STATISTICS 0, ALTER keywords SET STATISTICS 0;
CREATE INDEX ON nightloom.link_terms USING gin (terms) WITH (gin_pending_list_limit = 64);

-- Notes whose suggestions are out of date.
CREATE TABLE nightloom.link_queue (
  note_id bigint PRIMARY KEY REFERENCES nightloom.notes ON DELETE CASCADE,
  user_id text NOT NULL,
  -- It has changed itself, and not just a note that it names.
  changed boolean NOT NULL,
  ticket uuid NOT NULL DEFAULT gen_random_uuid()
);
CREATE INDEX ON nightloom.link_queue (user_id);

CREATE TABLE nightloom.link_suggestions (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text NOT NULL,
  note_id bigint NOT NULL REFERENCES nightloom.notes ON DELETE CASCADE,
  target_id bigint NOT NULL REFERENCES nightloom.notes ON DELETE CASCADE,
  kind text NOT NULL CHECK (kind IN ('mention', 'related')),
  -- The target of a broken link as it is written, or empty.
  mends text NOT NULL,
  -- The words that would become the link.
  text text,
  quote text NOT NULL,
  score integer NOT NULL,
  body_hash text NOT NULL,
  UNIQUE (note_id, target_id, kind, mends)
);
CREATE INDEX ON nightloom.link_suggestions (target_id);
CREATE INDEX ON nightloom.link_suggestions (user_id, score DESC, id);

-- When a note goes, only the hash of its file's name stays, by which it is known if it comes back.
CREATE TABLE nightloom.link_dismissals (
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  note_id bigint REFERENCES nightloom.notes ON DELETE SET NULL,
  target_id bigint REFERENCES nightloom.notes ON DELETE SET NULL,
  note_hash text NOT NULL,
  target_hash text NOT NULL
);
CREATE INDEX ON nightloom.link_dismissals (note_id, target_id);
CREATE INDEX ON nightloom.link_dismissals (target_id);
CREATE INDEX ON nightloom.link_dismissals (user_id) WHERE note_id IS NULL OR target_id IS NULL;

ALTER TABLE nightloom.vaults ADD editable boolean NOT NULL DEFAULT false;

-- Written before the file is, so that no crash leaves an edit that cannot be undone. Only the note's text says
-- whether it has been made.
CREATE TABLE nightloom.accepted_edits (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text NOT NULL,
  note_id bigint NOT NULL REFERENCES nightloom.notes ON DELETE CASCADE,
  target_id bigint REFERENCES nightloom.notes ON DELETE CASCADE,
  start integer NOT NULL,
  removed text NOT NULL,
  inserted text NOT NULL,
  hash_before text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX ON nightloom.accepted_edits (note_id, hash_before, start, md5(inserted));
CREATE INDEX ON nightloom.accepted_edits (target_id);
CREATE INDEX ON nightloom.accepted_edits (user_id, id);
