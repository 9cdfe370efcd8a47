-- Up Migration

-- Its key was chosen in `save_memory`, so it says what the text is about, and dedupe leaves the note alone.
ALTER TABLE nightloom.notes ADD named boolean NOT NULL DEFAULT false;

-- `save_memory` made the key from the text.
CREATE FUNCTION nightloom.is_generated_key(key text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT key ~ '^memories/[0-9a-f]{16}$'
$$;

-- Nothing tells which earlier notes came by `save_memory` and which by HTTP. A false merge costs more than a missed one.
UPDATE nightloom.notes n SET named = true
WHERE source = 'api' AND title IS NULL AND NOT nightloom.is_generated_key(key)
  AND NOT EXISTS (SELECT FROM nightloom.documents WHERE note_id = n.id);

-- Every version changes, so no earlier mark holds until dedupe has read its notes again and made it anew.
CREATE OR REPLACE VIEW nightloom.note_versions AS
SELECT id AS note_id,
  md5(ROW(user_id, body_hash, title, tags, index_only, extract(epoch FROM created_at), nightloom.is_template(key),
    project, named)::text) AS version
FROM nightloom.notes;
DELETE FROM nightloom.idle_users WHERE job = 'dedupe';

-- A duplicate counts for its day, unless its original says the same for that very day.
CREATE OR REPLACE VIEW nightloom.activity AS
SELECT d.* FROM nightloom.note_days d JOIN nightloom.shown_notes n ON n.id = d.note_id AND n.user_id = d.user_id
WHERE d.text <> '' AND isfinite(d.day) AND NOT n.index_only AND split_part(n.source, ':', 1) NOT IN ('feed', 'plugin')
  AND NOT EXISTS (
    SELECT FROM nightloom.duplicates m JOIN nightloom.notes o ON o.id = m.original_id
    JOIN nightloom.note_days od ON od.note_id = o.id
    WHERE m.note_id = d.note_id AND od.day = d.day AND od.text <> '' AND (od.hash = d.hash OR od.first AND d.first)
      AND split_part(o.source, ':', 1) NOT IN ('feed', 'plugin'));
