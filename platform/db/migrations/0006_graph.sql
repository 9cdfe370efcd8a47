-- Up Migration

-- What a model found in a chunk, after grounding.
CREATE TABLE nightloom.extractions (
  id bigint GENERATED ALWAYS AS IDENTITY,
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  chunk_hash text NOT NULL,
  -- The model and the prompt.
  recipe text NOT NULL,
  result jsonb NOT NULL,
  PRIMARY KEY (user_id, chunk_hash, recipe)
);

CREATE TABLE nightloom.graph_states (
  user_id text PRIMARY KEY REFERENCES nightloom.users ON DELETE CASCADE,
  -- The place in the change log, the model and the prompt of the last build that finished.
  built_seq bigint NOT NULL DEFAULT 0,
  recipe text,
  pruned_seq bigint NOT NULL DEFAULT 0,
  builds integer NOT NULL DEFAULT 0,
  last_success_at timestamptz,
  last_error text,
  chunks_owed integer NOT NULL DEFAULT 0,
  -- The latest run of the backstop that asked for a build on behalf of someone who waits.
  requested_by bigint,
  next_community integer NOT NULL DEFAULT 0,
  -- Notes changed since the communities were last found afresh.
  drift integer NOT NULL DEFAULT 0
);

-- The published graph is each note's own share of it. Nodes have no rows: one exists while a note supports it.
CREATE TABLE nightloom.graph_notes (
  note_id bigint PRIMARY KEY REFERENCES nightloom.notes ON DELETE CASCADE,
  user_id text NOT NULL,
  -- Covers the note and the extractions that its facts came from.
  fingerprint text NOT NULL,
  label text NOT NULL
);
CREATE INDEX ON nightloom.graph_notes (user_id);

CREATE TABLE nightloom.graph_facts (
  note_id bigint NOT NULL REFERENCES nightloom.graph_notes ON DELETE CASCADE,
  user_id text NOT NULL,
  origin text NOT NULL CHECK (origin IN ('tag', 'model')),
  source text NOT NULL,
  source_label text,
  source_kind text,
  relation text NOT NULL,
  target text NOT NULL,
  target_label text NOT NULL,
  target_kind text NOT NULL,
  quote text NOT NULL,
  chunk_hash text
);
CREATE INDEX ON nightloom.graph_facts (note_id);
CREATE INDEX ON nightloom.graph_facts (user_id);

-- Readers join `target_id` to `graph_notes`, so a link to a deleted note is gone at once.
CREATE TABLE nightloom.graph_links (
  note_id bigint NOT NULL REFERENCES nightloom.graph_notes ON DELETE CASCADE,
  target_id bigint NOT NULL,
  user_id text NOT NULL,
  quote text NOT NULL,
  PRIMARY KEY (note_id, target_id)
);
CREATE INDEX ON nightloom.graph_links (user_id);

CREATE TABLE nightloom.graph_communities (
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  node text NOT NULL,
  community integer NOT NULL,
  PRIMARY KEY (user_id, node)
);
