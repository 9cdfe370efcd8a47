-- Up Migration

-- A row without a title says that neither the key nor the heading gives one, which leaves the note to the model.
ALTER TABLE nightloom.note_titles
  ALTER title DROP NOT NULL,
  ALTER origin DROP NOT NULL,
  -- The note's key and heading when they were last read for a title.
  ADD key text,
  ADD heading text,
  -- The chunk that the model last read.
  ADD chunk_hash text;
