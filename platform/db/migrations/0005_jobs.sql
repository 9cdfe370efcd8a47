-- Up Migration

CREATE TABLE nightloom.job_states (
  job text PRIMARY KEY,
  -- Places in the change log: up to where wake-ups were queued, and up to where a run has looked.
  relayed_seq bigint NOT NULL DEFAULT 0,
  heard_seq bigint NOT NULL DEFAULT 0,
  last_success_at timestamptz,
  created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE nightloom.job_runs (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  -- Chosen by the workflow or by whoever waits, so that beginning a run twice makes one record.
  key text NOT NULL UNIQUE,
  job text NOT NULL,
  user_id text REFERENCES nightloom.users ON DELETE CASCADE,
  workflow_id text NOT NULL,
  triggers text[] NOT NULL,
  since date,
  -- Where the change log stood when the run began.
  seq bigint NOT NULL,
  started_at timestamptz NOT NULL DEFAULT clock_timestamp(),
  finished_at timestamptz,
  outcome text CHECK (outcome IN ('done', 'idle', 'deferred', 'failed')),
  processed integer NOT NULL DEFAULT 0,
  failed integer NOT NULL DEFAULT 0,
  rescued integer NOT NULL DEFAULT 0,
  counts jsonb NOT NULL DEFAULT '{}',
  -- Why it was deferred or failed: a code, and words for a person.
  code text,
  reason text
);
CREATE INDEX ON nightloom.job_runs (job, started_at);
CREATE INDEX ON nightloom.job_runs (workflow_id, id);
CREATE INDEX ON nightloom.job_runs (job) WHERE finished_at IS NULL;
CREATE INDEX ON nightloom.job_runs (user_id) WHERE user_id IS NOT NULL;

-- The input at which each item was last done.
CREATE TABLE nightloom.item_marks (
  job text NOT NULL,
  step text NOT NULL,
  user_id text REFERENCES nightloom.users ON DELETE CASCADE,
  owner text GENERATED ALWAYS AS (coalesce(user_id, '')) STORED,
  item text NOT NULL,
  note_id bigint REFERENCES nightloom.notes ON DELETE CASCADE,
  input_hash text NOT NULL,
  -- Set for an item that has no input hash: its mark lasts only as long as this run.
  run_id bigint REFERENCES nightloom.job_runs ON DELETE CASCADE,
  done_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (job, step, owner, item)
);
CREATE INDEX ON nightloom.item_marks (note_id) WHERE note_id IS NOT NULL;
CREATE INDEX ON nightloom.item_marks (user_id);
CREATE INDEX ON nightloom.item_marks (run_id) WHERE run_id IS NOT NULL;

-- Items that wait for a retry, or are set aside. A row holds only while its input and its recipe do.
CREATE TABLE nightloom.item_failures (
  id bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
  job text NOT NULL,
  step text NOT NULL,
  user_id text REFERENCES nightloom.users ON DELETE CASCADE,
  owner text GENERATED ALWAYS AS (coalesce(user_id, '')) STORED,
  item text NOT NULL,
  note_id bigint REFERENCES nightloom.notes ON DELETE CASCADE,
  input_hash text NOT NULL,
  -- The model and the prompt.
  recipe text NOT NULL,
  attempts integer NOT NULL,
  set_aside boolean NOT NULL,
  code text NOT NULL,
  error text NOT NULL,
  failed_at timestamptz NOT NULL DEFAULT clock_timestamp(),
  retry_at timestamptz NOT NULL,
  PRIMARY KEY (job, step, owner, item)
);
CREATE INDEX ON nightloom.item_failures (note_id);
CREATE INDEX ON nightloom.item_failures (user_id);

-- Models that could not be used when they were last needed.
CREATE TABLE nightloom.model_absences (
  model text PRIMARY KEY,
  code text NOT NULL,
  reason text NOT NULL,
  since timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE nightloom.model_paces (
  machine text NOT NULL,
  model text NOT NULL,
  prompt text NOT NULL,
  call_ms integer NOT NULL,
  PRIMARY KEY (machine, model, prompt)
);

CREATE TABLE nightloom.model_usage (
  hour timestamptz NOT NULL,
  job text NOT NULL,
  model text NOT NULL,
  calls bigint NOT NULL,
  failures bigint NOT NULL,
  prompt_tokens bigint NOT NULL,
  answer_tokens bigint NOT NULL,
  call_ms bigint NOT NULL,
  wait_ms bigint NOT NULL,
  PRIMARY KEY (hour, job, model)
);
