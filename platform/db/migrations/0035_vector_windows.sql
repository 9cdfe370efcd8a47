-- Up Migration

-- A model that reads less than a chunk at once gives a vector for each window of it. They count from 0.
ALTER TABLE nightloom.chunk_vectors
  ADD part smallint NOT NULL DEFAULT 0,
  DROP CONSTRAINT chunk_vectors_pkey,
  ADD PRIMARY KEY (note_id, chunk_hash, part);

-- A shortlist is drawn from this index alone, which is a tenth of the size of the table.
DROP INDEX nightloom.chunk_vectors_user_id_model_idx;
CREATE INDEX ON nightloom.chunk_vectors (user_id, model) INCLUDE (note_id, chunk_hash, part, signs);
CREATE INDEX ON nightloom.chunk_vectors (model);
