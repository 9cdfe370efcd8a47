-- What a chunk names, found without a model. A change to those rules empties this table and `graph_states.recipe`.
CREATE TABLE nightloom.chunk_names (
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  chunk_hash text NOT NULL,
  entities jsonb NOT NULL,
  -- How many things in it only the chat model can judge. With none, the model never reads it.
  questions integer NOT NULL,
  PRIMARY KEY (user_id, chunk_hash)
);

ALTER TABLE nightloom.graph_facts
  DROP CONSTRAINT graph_facts_origin_check,
  ADD CONSTRAINT graph_facts_origin_check CHECK (origin IN ('tag', 'text', 'model')),
  -- How a mention was found. Null for any other fact.
  ADD COLUMN found_by text;
UPDATE nightloom.graph_facts SET found_by = 'model' WHERE relation = 'mentions';

CREATE INDEX ON nightloom.graph_links (target_id);
