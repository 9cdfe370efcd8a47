-- Up Migration

ALTER TABLE nightloom.notes
  ADD project text CONSTRAINT project_has_1_to_200_characters CHECK (length(project) BETWEEN 1 AND 200),
  -- What a person gave. Readers see it with the number of the note's duplicates added.
  ADD importance integer NOT NULL DEFAULT 0 CONSTRAINT importance_is_0_to_100 CHECK (importance BETWEEN 0 AND 100);
CREATE INDEX ON nightloom.notes (user_id, project) WHERE project IS NOT NULL;
CREATE INDEX ON nightloom.notes (user_id, updated_at) INCLUDE (id);

CREATE FUNCTION nightloom.raise_revision() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.revision := OLD.revision + 1;
  RETURN NEW;
END $$;

-- The content hash covers the revision, so a change to either reaches the change log.
CREATE TRIGGER notes_raise_revision BEFORE UPDATE OF project, importance ON nightloom.notes FOR EACH ROW
  WHEN ((NEW.project, NEW.importance) IS DISTINCT FROM (OLD.project, OLD.importance))
  EXECUTE FUNCTION nightloom.raise_revision();

-- The keyword index. A term is a hash of a word and its user, so a look-up never reads another user's notes.
CREATE TABLE nightloom.note_terms (
  note_id bigint PRIMARY KEY REFERENCES nightloom.notes ON DELETE CASCADE,
  user_id text NOT NULL,
  version integer NOT NULL,
  -- In ascending order.
  terms bigint[] NOT NULL,
  -- A byte for each term.
  weights bytea NOT NULL
) WITH (toast_tuple_target = 8160);
ALTER TABLE nightloom.note_terms ALTER terms SET STORAGE EXTERNAL, ALTER terms SET STATISTICS 0;
-- Every look-up reads the whole pending list.
CREATE INDEX ON nightloom.note_terms USING gin (terms) WITH (gin_pending_list_limit = 256);
CREATE INDEX ON nightloom.note_terms (user_id);

-- The note and content hash that were last indexed at this key, so that a search finds what is new without a scan.
ALTER TABLE nightloom.note_heads ADD indexed text;
CREATE INDEX ON nightloom.note_heads (user_id) WHERE indexed IS DISTINCT FROM note_id::text || content_hash;

-- One vector for each chunk, from whichever model last read it. No column needs pgvector, so the rows fit any Postgres.
CREATE TABLE nightloom.chunk_vectors (
  note_id bigint NOT NULL REFERENCES nightloom.notes ON DELETE CASCADE,
  chunk_hash text NOT NULL,
  user_id text NOT NULL,
  model text NOT NULL,
  -- A bit for each dimension, by which a search draws up its shortlist.
  signs bit varying NOT NULL,
  embedding real[] NOT NULL,
  PRIMARY KEY (note_id, chunk_hash)
);
ALTER TABLE nightloom.chunk_vectors ALTER embedding SET STORAGE EXTERNAL, ALTER embedding SET STATISTICS 0;
CREATE INDEX ON nightloom.chunk_vectors (user_id, model);

-- Where pgvector is not installed, or this role may not enable it, search uses keywords and says why.
DO $$ BEGIN
  CREATE EXTENSION IF NOT EXISTS vector;
EXCEPTION WHEN feature_not_supported OR undefined_file OR insufficient_privilege OR invalid_schema_name THEN NULL;
END $$;
