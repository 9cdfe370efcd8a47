-- Up Migration

-- For a job that appends wake, `owed` counts them. This is how many there had been when a run last began.
ALTER TABLE nightloom.wakeups ADD COLUMN heard bigint NOT NULL DEFAULT 0;

CREATE TABLE nightloom.conversations (
  -- It names the job's items. Unlike a serial number, it is the same after a restore.
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  key text NOT NULL,
  budget integer NOT NULL,
  -- Positions of messages: the last, the last that is no longer live, the last that the summary has read, and the last
  -- that the fold under way will take. A fold may need several calls, and takes effect with the final one.
  length integer NOT NULL DEFAULT 0,
  folded integer NOT NULL DEFAULT 0,
  read_to integer NOT NULL DEFAULT 0,
  fold_to integer NOT NULL DEFAULT 0,
  -- `length` when a fold was last considered, and when `fold_to` was set.
  planned_length integer NOT NULL DEFAULT 0,
  planned_at timestamptz,
  live_tokens bigint NOT NULL DEFAULT 0,
  summary jsonb NOT NULL DEFAULT '[]',
  summary_tokens integer NOT NULL DEFAULT 0,
  summary_version integer NOT NULL DEFAULT 0,
  created_at timestamptz NOT NULL DEFAULT now(),
  updated_at timestamptz NOT NULL DEFAULT now(),
  UNIQUE (user_id, key),
  CHECK (folded <= read_to AND read_to <= fold_to AND fold_to <= length)
);
CREATE INDEX ON nightloom.conversations (user_id) WHERE planned_length < length;
CREATE INDEX ON nightloom.conversations (user_id) WHERE folded < fold_to;
CREATE INDEX ON nightloom.conversations (user_id) WHERE summary_tokens * 3 > budget;

CREATE TABLE nightloom.conversation_messages (
  conversation_id uuid NOT NULL REFERENCES nightloom.conversations ON DELETE CASCADE,
  position integer NOT NULL,
  -- The caller's own name for it, by which a repeat is known.
  key text,
  role text NOT NULL CHECK (role IN ('system', 'user', 'assistant', 'tool')),
  content text NOT NULL,
  tool_calls jsonb,
  tool_call_id text,
  -- For a tool's result, the position of its call.
  answers integer,
  tokens integer NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (conversation_id, position)
);
CREATE UNIQUE INDEX ON nightloom.conversation_messages (conversation_id, key) WHERE key IS NOT NULL;
