-- Up Migration

-- A period whose answer was refused could be stored as done, with no result. It is owed again.
UPDATE nightloom.digests SET stale = true, version = version + 1 WHERE result IS NULL AND NOT stale;

-- A link that was printed for one user signed in as the operator, and cannot be told from the operator's own.
DELETE FROM nightloom.sessions WHERE token_id IS NULL;
