-- Up Migration

-- A note's words with their endings, each behind a mark of its user, by which a half-typed word is completed.
ALTER TABLE nightloom.note_terms ADD vocabulary tsvector NOT NULL DEFAULT '';
ALTER TABLE nightloom.note_terms ALTER vocabulary SET STATISTICS 0;
CREATE INDEX ON nightloom.note_terms USING gin (vocabulary) WITH (gin_pending_list_limit = 256);

-- The old terms serve until they are replaced. Meanwhile a search helps to replace them, and says that some are left.
UPDATE nightloom.note_heads SET indexed = NULL WHERE indexed IS NOT NULL;
