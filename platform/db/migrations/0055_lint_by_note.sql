-- Up Migration

-- Up to where in the change log a user has been linted, and what else the findings were made from.
CREATE TABLE nightloom.lint_states (
  user_id text PRIMARY KEY REFERENCES nightloom.users ON DELETE CASCADE,
  seq bigint NOT NULL,
  basis text NOT NULL
);

-- What the findings of other notes took from each note. A row outlasts its note until the next lint, which learns
-- from it whose findings have to change. So it holds hashes only.
CREATE TABLE nightloom.lint_notes (
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  key_hash text NOT NULL,
  note_id bigint NOT NULL,
  names text[] NOT NULL,
  -- Covers all that a link to the note is checked against.
  face text NOT NULL,
  title text,
  PRIMARY KEY (user_id, key_hash)
);
CREATE INDEX ON nightloom.lint_notes (user_id, title);

-- Likewise, which note links to which other.
CREATE TABLE nightloom.lint_links (
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  note_id bigint NOT NULL,
  target_id bigint NOT NULL,
  PRIMARY KEY (user_id, note_id, target_id)
);
CREATE INDEX ON nightloom.lint_links (target_id);
CREATE INDEX ON nightloom.lint_findings (user_id) WHERE rule = 'contradiction';

CREATE INDEX ON nightloom.note_links (user_id, md5(name));
CREATE INDEX ON nightloom.note_links (user_id, md5(beside_path));
DROP INDEX nightloom.note_links_user_id_idx;

-- A link's best two notes are read from the front of this index, however many notes share the name.
CREATE INDEX ON nightloom.note_names (user_id, md5(name), kind, length(key), key COLLATE "C");
DROP INDEX nightloom.note_names_user_id_md5_idx;

-- A link means the note at that path from the root, else at that path beside its own note, else the note with the
-- shortest path that ends so, else one with that alias. A plain Markdown link looks beside its note first.
-- `candidates` is 1, or 2 where several notes fit equally well.
CREATE OR REPLACE VIEW nightloom.resolved_links AS
SELECT l.note_id, l.position, l.user_id, l.target, l.name, l.beside_path, l.heading, l.block, l.embed, l.quote,
  CASE WHEN l.name = '' THEN l.note_id ELSE best.note_id END AS target_id, best.candidates, best.rank = 4 AS by_alias
FROM nightloom.note_links l
LEFT JOIN LATERAL (
  SELECT note_id, rank, count(*) OVER (PARTITION BY rank) AS candidates
  FROM (VALUES (CASE WHEN l.beside_first THEN 0 ELSE 2 END, l.beside_path, 'path'),
    (1, l.name, 'path'), (3, l.name, 'suffix'), (4, l.name, 'alias')) way (rank, name, kind)
  CROSS JOIN LATERAL (
    SELECT note_id, key FROM nightloom.note_names n
    WHERE n.user_id = l.user_id AND md5(n.name) = md5(way.name) AND n.kind = way.kind
    ORDER BY length(key), key COLLATE "C" LIMIT 2) named
  ORDER BY rank, length(key), key COLLATE "C"
  LIMIT 1
) best ON l.name <> '';
