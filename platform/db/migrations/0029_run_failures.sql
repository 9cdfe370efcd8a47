-- Up Migration

-- The items that a run under way has counted as failed, so that a second try in that run is not a second item.
CREATE TABLE nightloom.run_failures (
  run_id bigint NOT NULL REFERENCES nightloom.job_runs ON DELETE CASCADE,
  -- A hash of the step and the item, whose id may be a user's words.
  item_hash text NOT NULL,
  PRIMARY KEY (run_id, item_hash)
);
