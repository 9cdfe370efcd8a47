-- Up Migration

CREATE TABLE nightloom.scheduled_messages (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  -- What is sent, or with an executor the prompt of its task.
  text text NOT NULL,
  executor text,
  -- Null for a message that is sent once.
  cron text,
  -- The zone in which `next_at` was worked out.
  zone text NOT NULL,
  -- Null when it will not fire again.
  next_at timestamptz(3),
  paused boolean NOT NULL DEFAULT false,
  fired_at timestamptz,
  created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON nightloom.scheduled_messages (user_id, id);
CREATE INDEX ON nightloom.scheduled_messages (user_id, next_at) WHERE next_at IS NOT NULL;

-- A message has at most three: the last that ended, one under way and one that waits.
CREATE TABLE nightloom.tasks (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  message_id bigint NOT NULL REFERENCES nightloom.scheduled_messages ON DELETE CASCADE,
  -- What a command tells a repeat by. Unlike `id`, it is not used again by another database.
  key uuid NOT NULL DEFAULT gen_random_uuid(),
  scheduled_at timestamptz NOT NULL,
  -- Raised, and committed, before the command starts. So a start without an outcome was interrupted.
  starts integer NOT NULL DEFAULT 0,
  started_at timestamptz,
  finished_at timestamptz,
  outcome text CHECK (outcome IN ('done', 'failed', 'interrupted')),
  reason text
);
CREATE INDEX ON nightloom.tasks (message_id, id);
CREATE UNIQUE INDEX ON nightloom.tasks (message_id) WHERE starts = 0 AND outcome IS NULL;
CREATE INDEX ON nightloom.tasks (id) WHERE outcome IS NULL;
