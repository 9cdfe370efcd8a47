-- Up Migration

-- Users whom a job was found to owe nothing. A row holds while `seq` and `basis` do. Losing one only costs a look.
CREATE TABLE nightloom.idle_users (
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  job text NOT NULL,
  -- The user's place in the change log.
  seq bigint NOT NULL,
  -- Whatever else the job's work depends on, such as the embedding model.
  basis text NOT NULL,
  found_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (user_id, job)
);
CREATE INDEX ON nightloom.idle_users (job, found_at);
