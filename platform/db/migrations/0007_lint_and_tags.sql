-- Up Migration

CREATE TABLE nightloom.lint_findings (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  note_id bigint NOT NULL REFERENCES nightloom.notes ON DELETE CASCADE,
  rule text NOT NULL,
  -- A hash of what the finding is about, the same however a note spells it.
  subject text NOT NULL,
  -- As this note spells it. It holds no other note's text, so nothing of a deleted note stays here.
  target text,
  UNIQUE (note_id, rule, subject)
);
CREATE INDEX ON nightloom.lint_findings (user_id, id);

-- Apart from the findings, so that one stays dismissed if it clears and comes back.
CREATE TABLE nightloom.lint_dismissals (
  note_id bigint NOT NULL REFERENCES nightloom.notes ON DELETE CASCADE,
  rule text NOT NULL,
  subject text NOT NULL,
  PRIMARY KEY (note_id, rule, subject)
);

CREATE TABLE nightloom.lint_dismissed_rules (
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  rule text NOT NULL,
  PRIMARY KEY (user_id, rule)
);

-- What follows a link's `#`, as it was written.
ALTER TABLE nightloom.note_links ADD COLUMN part text;

-- Attachments do not pass through the change log. This is only the wake-up: what is due is read from the table itself.
CREATE FUNCTION nightloom.wake_lint() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  INSERT INTO nightloom.wakeups AS w (job, cause, owed)
  SELECT job, 'retry', 1 FROM nightloom.job_states WHERE job = 'wiki-lint' AND EXISTS (SELECT FROM changed)
  ON CONFLICT (job, owner, cause) DO UPDATE SET
    owed = w.owed + 1, owed_since = CASE WHEN w.owed > w.sent THEN w.owed_since ELSE now() END;
  RETURN NULL;
END $$;

CREATE TRIGGER attachments_wake_insert AFTER INSERT ON nightloom.attachments
  REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION nightloom.wake_lint();
CREATE TRIGGER attachments_wake_update AFTER UPDATE ON nightloom.attachments
  REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION nightloom.wake_lint();
CREATE TRIGGER attachments_wake_delete AFTER DELETE ON nightloom.attachments
  REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION nightloom.wake_lint();

ALTER TABLE nightloom.tags
  ADD COLUMN pinned boolean NOT NULL DEFAULT false,
  -- When it lost its last note. Where the trigger missed that, when a sweep first saw it empty.
  ADD COLUMN emptied_at timestamptz;
CREATE INDEX ON nightloom.tags (user_id, emptied_at) WHERE emptied_at IS NOT NULL;

-- It skips a locked tag, so that no write ever waits for it. The next sweep makes up for that.
CREATE FUNCTION nightloom.stamp_tags() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  UPDATE nightloom.tags SET emptied_at = CASE WHEN TG_OP = 'DELETE' THEN clock_timestamp() END
  WHERE id = ANY (ARRAY(
    SELECT id FROM nightloom.tags t
    WHERE id = ANY (ARRAY(SELECT DISTINCT tag_id FROM changed))
      AND CASE WHEN TG_OP = 'DELETE' THEN NOT EXISTS (SELECT FROM nightloom.note_tags WHERE tag_id = t.id)
        ELSE emptied_at IS NOT NULL END
    FOR NO KEY UPDATE SKIP LOCKED));
  RETURN NULL;
END $$;

CREATE TRIGGER note_tags_stamp_insert AFTER INSERT ON nightloom.note_tags
  REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION nightloom.stamp_tags();
CREATE TRIGGER note_tags_stamp_delete AFTER DELETE ON nightloom.note_tags
  REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION nightloom.stamp_tags();
-- A bulk load as a replica turns ordinary triggers off, and a reuse that went unseen would shorten a tag's time.
ALTER TABLE nightloom.note_tags
  ENABLE ALWAYS TRIGGER note_tags_stamp_insert, ENABLE ALWAYS TRIGGER note_tags_stamp_delete;
