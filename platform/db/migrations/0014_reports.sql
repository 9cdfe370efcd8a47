-- Up Migration

CREATE TABLE nightloom.reports (
  day date PRIMARY KEY,
  -- A `Report` of core/daily-report.ts.
  report jsonb NOT NULL,
  generated_at timestamptz NOT NULL DEFAULT now(),
  -- False until its file is in the home folder.
  filed boolean NOT NULL DEFAULT false
);

CREATE INDEX ON nightloom.sync_operations USING brin (logged_at);
