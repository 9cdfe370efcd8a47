-- Up Migration

-- When the day begins, on a row that is there only because the note's key names that day.
ALTER TABLE nightloom.note_days ADD named_at timestamptz;
CREATE INDEX ON nightloom.note_days (user_id, named_at) WHERE named_at IS NOT NULL;

-- Its owner ended the watch, and need not be told that it is behind.
ALTER TABLE nightloom.vaults ADD dropped boolean NOT NULL DEFAULT false;

-- The embedded Temporal's workflows end with this upgrade, and the signals that they held with them. So these are
-- sent again: otherwise their work would wait for a backstop, which would report it as a broken chain.
UPDATE nightloom.wakeups SET sent = 0, owed_since = now() WHERE cause = 'write' AND user_id IS NULL AND sent > 0;
INSERT INTO nightloom.wakeups AS w (job, user_id, cause, owed)
SELECT j.job, h.user_id, 'retry', 1
FROM nightloom.job_states j, nightloom.user_heads h LEFT JOIN nightloom.graph_states s USING (user_id)
WHERE j.job = 'graph-evolve' AND (h.seq > coalesce(s.built_seq, 0) OR s.chunks_owed > 0)
ON CONFLICT (job, owner, cause) DO UPDATE SET owed = w.owed + 1, owed_since = now();

-- Metadata keeps notes apart as a project does, so a change of it lifts a mark.
CREATE OR REPLACE VIEW nightloom.note_versions AS
SELECT id AS note_id,
  md5(ROW(user_id, body_hash, title, tags, index_only, extract(epoch FROM created_at), nightloom.is_template(key),
    project, named)::text || coalesce(metadata::text, '')) AS version
FROM nightloom.notes;
