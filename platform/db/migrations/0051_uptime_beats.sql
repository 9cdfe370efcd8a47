-- Up Migration

-- How many transactions have only extended the span. The page's pulse leaves them out.
ALTER TABLE nightloom.uptime_spans ADD beats bigint NOT NULL DEFAULT 0;
