-- Up Migration

-- The order in which a run takes a long backlog, so that it is not ranked again for every page. Losing rows costs
-- only that: each item is checked when it is tried, and a step ends only when a new ranking is empty.
CREATE UNLOGGED TABLE nightloom.ranked_items (
  run_id bigint NOT NULL REFERENCES nightloom.job_runs ON DELETE CASCADE,
  step text NOT NULL,
  key text NOT NULL,
  place integer NOT NULL,
  item jsonb NOT NULL,
  -- The row holds until `firm_until`, and then until `expires_at` unless the job has had news since `stamp`.
  stamp text,
  firm_until timestamptz NOT NULL,
  expires_at timestamptz NOT NULL,
  PRIMARY KEY (run_id, step, key)
);
CREATE INDEX ON nightloom.ranked_items (run_id, step, place);
