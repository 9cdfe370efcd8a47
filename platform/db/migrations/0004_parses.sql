-- Up Migration

CREATE TABLE nightloom.note_parses (
  note_id bigint PRIMARY KEY REFERENCES nightloom.notes ON DELETE CASCADE,
  input_hash text NOT NULL,
  body_hash text NOT NULL,
  title text,
  heading text,
  index_only boolean NOT NULL,
  empty boolean NOT NULL,
  headings text[] NOT NULL,
  blocks text[] NOT NULL,
  warnings text[] NOT NULL,
  -- It passed the parser's time or memory cap, and only its front matter was read.
  failed boolean NOT NULL
);

-- Every name that a link may call a note by.
CREATE TABLE nightloom.note_names (
  note_id bigint NOT NULL REFERENCES nightloom.notes ON DELETE CASCADE,
  user_id text NOT NULL,
  name text NOT NULL,
  kind text NOT NULL CHECK (kind IN ('path', 'suffix', 'alias')),
  key text NOT NULL
);
CREATE INDEX ON nightloom.note_names (note_id);
CREATE INDEX ON nightloom.note_names (user_id, md5(name));

CREATE TABLE nightloom.note_links (
  note_id bigint NOT NULL REFERENCES nightloom.notes ON DELETE CASCADE,
  position integer NOT NULL,
  user_id text NOT NULL,
  target text NOT NULL,
  name text NOT NULL,
  beside_path text NOT NULL,
  heading text,
  block text,
  embed boolean NOT NULL,
  quote text NOT NULL,
  PRIMARY KEY (note_id, position)
);
CREATE INDEX ON nightloom.note_links (user_id);

-- A deleted note's chunks stay, without a note, until the next build. If its text comes back under another key it is
-- cut at the same places, and so costs no model call.
CREATE TABLE nightloom.note_chunks (
  note_id bigint REFERENCES nightloom.notes ON DELETE SET NULL,
  position integer NOT NULL,
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  body_hash text NOT NULL,
  text text NOT NULL,
  hash text GENERATED ALWAYS AS (md5(text)) STORED,
  UNIQUE (note_id, position)
);
CREATE INDEX ON nightloom.note_chunks (user_id, hash);
CREATE INDEX ON nightloom.note_chunks (user_id, body_hash) WHERE note_id IS NULL;

CREATE TABLE nightloom.tags (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  key text NOT NULL,
  name text NOT NULL,
  UNIQUE (user_id, key)
);

CREATE TABLE nightloom.note_tags (
  note_id bigint NOT NULL REFERENCES nightloom.notes ON DELETE CASCADE,
  tag_id bigint NOT NULL REFERENCES nightloom.tags ON DELETE CASCADE,
  source text NOT NULL CHECK (source IN ('user', 'auto')),
  created_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (note_id, tag_id)
);
CREATE INDEX ON nightloom.note_tags (tag_id);

-- Tags that a person took off a note, which no job may put back.
CREATE TABLE nightloom.removed_tags (
  note_id bigint NOT NULL REFERENCES nightloom.notes ON DELETE CASCADE,
  key text NOT NULL,
  PRIMARY KEY (note_id, key)
);

-- Titles that a job gave. A person's title, beside the body or in its front matter, always wins over one.
CREATE TABLE nightloom.note_titles (
  note_id bigint PRIMARY KEY REFERENCES nightloom.notes ON DELETE CASCADE,
  title text NOT NULL,
  origin text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now()
);

-- Notes as readers see them: with the title that wins, and `index_only` from the column or the front matter.
CREATE VIEW nightloom.shown_notes AS
SELECT n.id, n.user_id, n.key, n.body, n.source, n.created_at, n.updated_at, n.body_hash, n.content_hash,
  coalesce(n.title, p.title) AS own_title,
  coalesce(n.title, p.title, t.title) AS title,
  n.index_only OR coalesce(p.index_only, false) AS index_only,
  p.note_id IS NOT NULL AS parsed,
  p.heading, p.empty, p.input_hash AS parse_hash, h.written_at,
  coalesce(NOT h.imported AND h.written_at > now() - interval '1 day', false) AS fresh
FROM nightloom.notes n
-- Without coalesce the planner takes the two conditions for independent, and expects next to no match.
LEFT JOIN nightloom.note_parses p ON p.note_id = n.id AND coalesce(p.body_hash = n.body_hash, false)
LEFT JOIN nightloom.note_titles t ON t.note_id = n.id
LEFT JOIN nightloom.note_heads h ON h.user_id = n.user_id AND h.key = n.key;

-- All that may go into a prompt, the graph, a tag or a digest. Until a body is parsed, its front matter is unknown.
CREATE VIEW nightloom.eligible_notes AS SELECT * FROM nightloom.shown_notes WHERE parsed AND NOT index_only;

-- A link means the note at that path beside its own note, else at that path from the root, else the note with the
-- shortest path that ends so, else one with that alias. `candidates` counts the notes that fit equally well.
CREATE VIEW nightloom.resolved_links AS
SELECT l.*, CASE WHEN l.name = '' THEN l.note_id ELSE best.note_id END AS target_id, best.candidates
FROM nightloom.note_links l
LEFT JOIN LATERAL (
  SELECT note_id, count(*) OVER (PARTITION BY rank) AS candidates
  FROM (
    SELECT note_id, key, 0 AS rank FROM nightloom.note_names n
    WHERE n.user_id = l.user_id AND md5(n.name) = md5(l.beside_path) AND n.kind = 'path'
    UNION ALL
    SELECT note_id, key, array_position(ARRAY['path', 'suffix', 'alias'], n.kind) FROM nightloom.note_names n
    WHERE n.user_id = l.user_id AND md5(n.name) = md5(l.name)
  ) named
  ORDER BY rank, length(key), key COLLATE "C"
  LIMIT 1
) best ON l.name <> '';
