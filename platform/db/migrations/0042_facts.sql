-- Up Migration

-- The sentences of notes and messages that may state a fact. Read them through `standing_statements`.
CREATE TABLE nightloom.statements (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  note_id bigint REFERENCES nightloom.notes ON DELETE CASCADE,
  conversation_id uuid,
  position integer,
  quote text NOT NULL,
  hash text GENERATED ALWAYS AS (md5(quote)) STORED,
  said_at timestamptz NOT NULL,
  -- It came with an edit, so it keeps that edit's date and not the note's.
  added boolean NOT NULL,
  -- It says that something has changed.
  announces boolean NOT NULL,
  -- Hashes of the user with its words and its frames, by which later statements find it.
  keys bigint[] NOT NULL,
  -- From the built-in embedder, once a comparison has needed it.
  embedding real[],
  -- Since when it waits to be compared with earlier statements.
  owed_at timestamptz DEFAULT clock_timestamp(),
  FOREIGN KEY (conversation_id, position) REFERENCES nightloom.conversation_messages ON DELETE CASCADE,
  CHECK ((note_id IS NULL) <> (conversation_id IS NULL)),
  UNIQUE (note_id, hash)
);
CREATE INDEX ON nightloom.statements (conversation_id, position) WHERE conversation_id IS NOT NULL;
CREATE INDEX ON nightloom.statements (user_id);
CREATE INDEX ON nightloom.statements (user_id) WHERE owed_at IS NOT NULL;
CREATE INDEX ON nightloom.statements USING gin (keys) WITH (gin_pending_list_limit = 256);

-- A statement and a later one that may replace it.
CREATE TABLE nightloom.statement_pairs (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  earlier_id bigint NOT NULL REFERENCES nightloom.statements ON DELETE CASCADE,
  later_id bigint NOT NULL REFERENCES nightloom.statements ON DELETE CASCADE,
  -- The wording is strong enough for a mark. Any other pair is never judged, and only orders results.
  markable boolean NOT NULL,
  nominated_at timestamptz NOT NULL DEFAULT now(),
  -- The model's verdict: the two cannot both hold.
  conflicting boolean,
  model text,
  judged_at timestamptz,
  UNIQUE (earlier_id, later_id)
);
CREATE INDEX ON nightloom.statement_pairs (later_id);
CREATE INDEX ON nightloom.statement_pairs (user_id);
CREATE INDEX ON nightloom.statement_pairs (user_id) WHERE markable AND conflicting IS NULL;

-- A person said that both hold. It goes by the hashes of the two quotes, so it outlasts moves, edits and a new model.
CREATE TABLE nightloom.undone_replacements (
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  earlier_hash text NOT NULL,
  later_hash text NOT NULL,
  PRIMARY KEY (user_id, earlier_hash, later_hash)
);

-- What a memory said before `save_memory` wrote over it.
CREATE TABLE nightloom.memory_versions (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  note_id bigint NOT NULL REFERENCES nightloom.notes ON DELETE CASCADE,
  body text NOT NULL,
  -- It was `index_only` when it was replaced, and stays so whatever the memory becomes.
  index_only boolean NOT NULL,
  valid_from timestamptz NOT NULL,
  valid_to timestamptz NOT NULL
);
CREATE INDEX ON nightloom.memory_versions (note_id);

-- An edit or `index_only` takes a statement out of this at once, before any job has run. `OFFSET 0` keeps each join a
-- look-up by key.
CREATE VIEW nightloom.standing_statements AS
SELECT s.*, n.key, n.project, n.source, n.topic,
  jsonb_build_object('note', n.key, 'quote', s.quote) || CASE WHEN s.note_id IS NOT NULL THEN '{}' ELSE jsonb_build_object(
    'conversation', (SELECT key FROM nightloom.conversations WHERE id = s.conversation_id), 'position', s.position) END AS citation
FROM nightloom.statements s
LEFT JOIN LATERAL (
  SELECT n.key, n.project, n.source,
    coalesce(n.title, p.title, p.heading, CASE WHEN n.named OR n.source <> 'api' THEN n.key END) AS topic
  FROM nightloom.notes n JOIN nightloom.note_parses p ON p.note_id = n.id AND p.body_hash = n.body_hash
  WHERE n.id = s.note_id AND NOT n.index_only AND NOT p.index_only AND strpos(n.body, s.quote) > 0 OFFSET 0
) n ON true
WHERE s.note_id IS NULL OR n.key IS NOT NULL;

-- `ordered`: the second is clearly later. Files that were copied together differ by moments, which tell nothing. Where
-- the dates are `level`, one that announces a change comes after one that does not.
CREATE VIEW nightloom.standing_pairs AS
SELECT p.*, e.note_id, e.key AS note, e.quote, e.citation, e.said_at AS valid_from, l.said_at AS valid_to,
  l.note_id AS by_note_id, l.key AS by_key, l.quote AS by_quote, l.citation AS by, e.hash AS earlier_hash, l.hash AS later_hash,
  level, CASE WHEN level THEN l.announces AND NOT e.announces ELSE l.said_at > e.said_at END AS ordered,
  EXISTS (SELECT FROM nightloom.undone_replacements u
    WHERE (u.user_id, u.earlier_hash, u.later_hash) = (p.user_id, e.hash, l.hash) OFFSET 0) AS undone
FROM nightloom.statement_pairs p
CROSS JOIN LATERAL (SELECT * FROM nightloom.standing_statements WHERE id = p.earlier_id OFFSET 0) e
CROSS JOIN LATERAL (SELECT * FROM nightloom.standing_statements WHERE id = p.later_id OFFSET 0) l
CROSS JOIN LATERAL (
  SELECT abs(extract(epoch FROM l.said_at - e.said_at)) <= CASE WHEN e.source <> 'api' AND l.source <> 'api' THEN 60 ELSE 0 END AS level) dates
WHERE e.project IS NOT DISTINCT FROM l.project;

-- The marks that hold now.
CREATE VIEW nightloom.replacements AS
SELECT id, user_id, earlier_id, note_id, note, quote, citation, valid_from, valid_to, by_note_id, by_key, by_quote, by,
  judged_at AS marked_at
FROM nightloom.standing_pairs WHERE conflicting AND ordered AND NOT undone;

CREATE VIEW nightloom.contradictions AS
SELECT user_id, earlier_id, note_id, quote, by_key, by, earlier_hash || later_hash AS subject
FROM nightloom.standing_pairs WHERE conflicting AND level AND NOT ordered AND NOT undone;

-- Each replaced sentence of a note, with the first statement that replaced it. As plpgsql these two are planned once
-- for a connection, and not in every query that shows a note.
CREATE FUNCTION nightloom.replaced_in(wanted bigint) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT coalesce(jsonb_agg(jsonb_build_object('id', r.id, 'quote', r.quote, 'by', r.by,
      'valid_to', to_char(r.valid_to AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')) ORDER BY s.id), '[]')
    FROM nightloom.statements s
    CROSS JOIN LATERAL (SELECT * FROM nightloom.replacements WHERE earlier_id = s.id ORDER BY valid_to, id LIMIT 1) r
    WHERE s.note_id = wanted);
END $$;

-- Null while any statement of the note holds, or most of its prose is no statement.
CREATE FUNCTION nightloom.superseded_by(wanted bigint) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT (array_agg(r.by_key ORDER BY r.valid_to DESC) FILTER (WHERE r.by_note_id <> wanted))[1]
    FROM nightloom.statements s
    LEFT JOIN LATERAL (SELECT * FROM nightloom.replacements WHERE earlier_id = s.id ORDER BY valid_to, id LIMIT 1) r ON true
    WHERE s.note_id = wanted
    HAVING every(r.id IS NOT NULL)
      AND 2 * sum(length(s.quote)) >= (SELECT sum(length(text)) FROM nightloom.note_chunks WHERE note_id = wanted));
END $$;

-- Messages do not pass through the change log. This is only the wake-up: what is due is read from the table itself.
CREATE FUNCTION nightloom.wake_reconcile() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  DELETE FROM nightloom.idle_users WHERE user_id = NEW.user_id AND job = 'reconcile';
  INSERT INTO nightloom.wakeups AS w (job, cause, owed) SELECT job, 'retry', 1 FROM nightloom.job_states WHERE job = 'reconcile'
  ON CONFLICT (job, owner, cause) DO UPDATE SET
    owed = w.owed + 1, owed_since = CASE WHEN w.owed > w.sent THEN w.owed_since ELSE now() END;
  RETURN NULL;
END $$;

-- Deferred, since all users share the wake-up's row.
CREATE CONSTRAINT TRIGGER conversations_wake_reconcile AFTER UPDATE OF length ON nightloom.conversations
  DEFERRABLE INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.length > OLD.length) EXECUTE FUNCTION nightloom.wake_reconcile();
