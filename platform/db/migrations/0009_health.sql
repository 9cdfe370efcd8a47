-- Up Migration

-- Stretches of time in which a worker process was awake. Every age that can raise an alert is measured in them.
CREATE TABLE nightloom.uptime_spans (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  jobs text[] NOT NULL,
  scheduler boolean NOT NULL,
  started_at timestamptz NOT NULL DEFAULT now(),
  seen_at timestamptz NOT NULL DEFAULT now(),
  ended boolean NOT NULL DEFAULT false
);

-- What the operator has been told of, and has not yet been told is over.
CREATE TABLE nightloom.alerts (
  id bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
  key text PRIMARY KEY,
  what text NOT NULL,
  raised_at timestamptz NOT NULL DEFAULT now()
);

-- When the watchdog last found the job paused, or waiting for its lane. Temporal does not say when a pause ended.
ALTER TABLE nightloom.job_states ADD COLUMN excused_at timestamptz;

-- It tells a long run from one that hangs.
ALTER TABLE nightloom.job_runs ADD COLUMN progress_at timestamptz;

CREATE FUNCTION nightloom.stamp_progress() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.progress_at := clock_timestamp();
  RETURN NEW;
END $$;

CREATE TRIGGER job_runs_stamp_progress BEFORE UPDATE OF processed ON nightloom.job_runs FOR EACH ROW
  WHEN (NEW.processed > OLD.processed) EXECUTE FUNCTION nightloom.stamp_progress();

CREATE INDEX ON nightloom.job_runs (started_at) WHERE rescued > 0;
