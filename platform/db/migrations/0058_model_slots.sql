-- Up Migration

-- How many model calls the process takes at once. A run keeps the slots of all live processes busy.
ALTER TABLE nightloom.uptime_spans ADD model_slots integer NOT NULL DEFAULT 0;
