-- Up Migration

ALTER TABLE nightloom.tokens ADD name text;

-- Temporal's run id. A workflow id alone means its newest execution.
ALTER TABLE nightloom.job_runs ADD execution text;
