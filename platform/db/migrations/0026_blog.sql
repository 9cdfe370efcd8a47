-- Up Migration

CREATE TABLE nightloom.log_entries (
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  -- The offset. It counts from 1 for each user and comes from no sequence, so a restore leaves it as it is.
  position bigint NOT NULL,
  at timestamptz NOT NULL DEFAULT clock_timestamp(),
  tag text NOT NULL CHECK (tag IN ('task', 'query', 'query_start', 'query_topic', 'query_end')),
  label text NOT NULL,
  content text NOT NULL,
  ok boolean NOT NULL DEFAULT true,
  conversation text,
  -- The position of its topic's `query_start`.
  topic bigint,
  -- The caller's own name for it, by which a repeat is known.
  key text,
  PRIMARY KEY (user_id, position)
);
CREATE UNIQUE INDEX ON nightloom.log_entries (user_id, key) WHERE key IS NOT NULL;
CREATE UNIQUE INDEX ON nightloom.log_entries (user_id, topic) WHERE tag = 'query_end';
CREATE INDEX ON nightloom.log_entries (user_id, topic, position) WHERE topic IS NOT NULL;
CREATE INDEX ON nightloom.log_entries (user_id, at) WHERE topic = position;
CREATE INDEX ON nightloom.log_entries (user_id, position) INCLUDE (at) WHERE tag = 'query' AND ok;

CREATE TABLE nightloom.blog_verdicts (
  user_id text NOT NULL,
  position bigint NOT NULL,
  worth boolean NOT NULL,
  reason text NOT NULL,
  PRIMARY KEY (user_id, position),
  FOREIGN KEY (user_id, position) REFERENCES nightloom.log_entries ON DELETE CASCADE
);

-- One for each source, which is a `query` or a topic's `query_start`.
CREATE TABLE nightloom.blog_drafts (
  user_id text NOT NULL,
  position bigint NOT NULL,
  -- What each of the model's calls has found so far.
  parts jsonb NOT NULL DEFAULT '[]',
  -- Raised, and committed, before an executor starts.
  starts integer NOT NULL DEFAULT 0,
  executor_failed boolean NOT NULL DEFAULT false,
  finished_at timestamptz,
  -- Null in a finished one when its entries held nothing to write about.
  markdown text,
  cites jsonb NOT NULL DEFAULT '[]',
  writer text,
  PRIMARY KEY (user_id, position),
  FOREIGN KEY (user_id, position) REFERENCES nightloom.log_entries ON DELETE CASCADE
);
