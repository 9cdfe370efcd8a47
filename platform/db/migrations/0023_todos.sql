-- Up Migration

-- When the job's next item with an appointed time is due, as its last run saw it.
ALTER TABLE nightloom.job_states ADD COLUMN alarm_at timestamptz;

CREATE TABLE nightloom.todos (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  content text NOT NULL,
  due_at timestamptz(3) NOT NULL,
  -- Never before the due time was set, so that a reminder which is behind this time is truly late.
  remind_at timestamptz NOT NULL,
  -- For the present due time.
  reminded_at timestamptz,
  done_at timestamptz,
  created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON nightloom.todos (user_id, due_at, id);
CREATE INDEX ON nightloom.todos (user_id, remind_at) WHERE reminded_at IS NULL AND done_at IS NULL;
