-- Up Migration

-- What its vault's own files say about a note: the app that wrote it, a daily note's day, a page's name.
ALTER TABLE nightloom.notes ADD conventions jsonb;

ALTER TABLE nightloom.note_links ADD beside_first boolean NOT NULL DEFAULT false;

-- A link means the note at that path from the root, else at that path beside its own note, else the note with the
-- shortest path that ends so, else one with that alias. A plain Markdown link looks beside its note first.
-- `candidates` counts the notes that fit equally well.
CREATE OR REPLACE VIEW nightloom.resolved_links AS
SELECT l.note_id, l.position, l.user_id, l.target, l.name, l.beside_path, l.heading, l.block, l.embed, l.quote,
  CASE WHEN l.name = '' THEN l.note_id ELSE best.note_id END AS target_id, best.candidates, best.rank = 4 AS by_alias
FROM nightloom.note_links l
LEFT JOIN LATERAL (
  SELECT note_id, rank, count(*) OVER (PARTITION BY rank) AS candidates
  FROM (
    SELECT note_id, key, CASE WHEN l.beside_first THEN 0 ELSE 2 END AS rank FROM nightloom.note_names n
    WHERE n.user_id = l.user_id AND md5(n.name) = md5(l.beside_path) AND n.kind = 'path'
    UNION ALL
    SELECT note_id, key, CASE n.kind WHEN 'path' THEN 1 WHEN 'suffix' THEN 3 ELSE 4 END FROM nightloom.note_names n
    WHERE n.user_id = l.user_id AND md5(n.name) = md5(l.name)
  ) named
  ORDER BY rank, length(key), key COLLATE "C"
  LIMIT 1
) best ON l.name <> '';

-- The extractor now reads a PDF's hyphens and columns and Word's numbers, so stored documents are extracted again.
DROP TRIGGER documents_reopen_backfill ON nightloom.documents;
CREATE TRIGGER documents_reopen_backfill AFTER INSERT OR UPDATE OF format, bytes, extractor, text_hash ON nightloom.documents
  FOR EACH ROW WHEN (NEW.extractor < 2) EXECUTE FUNCTION nightloom.reopen_backfill('table-backfill');
DELETE FROM nightloom.system_configs WHERE value ->> 'backfill' = 'table-backfill' AND EXISTS (SELECT FROM nightloom.documents);
