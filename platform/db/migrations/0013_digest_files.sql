-- Up Migration

CREATE INDEX ON nightloom.digests (user_id, last_day, id);

-- Where a user's digests are written. A folder that was turned off stays, so that its files are known if it comes back.
CREATE TABLE nightloom.digest_folders (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  folder text NOT NULL UNIQUE,
  active boolean NOT NULL
);
CREATE INDEX ON nightloom.digest_folders (user_id);
CREATE UNIQUE INDEX ON nightloom.digest_folders (user_id) WHERE active;

-- It does not refer to the digest's row, because the file must still be removed when that has gone.
CREATE TABLE nightloom.digest_files (
  folder_id bigint NOT NULL REFERENCES nightloom.digest_folders ON DELETE CASCADE,
  kind text NOT NULL,
  period text NOT NULL,
  -- Hashes of the texts that Nightloom may have put there. Each is recorded before its file is written.
  hashes text[] NOT NULL,
  -- Of the digest and its notes' keys, when the file was last seen to. Null while a change is under way.
  input_hash text,
  -- Of the digest alone. A file that is missing at this hash was deleted by its owner.
  result_hash text,
  PRIMARY KEY (folder_id, kind, period)
);

-- Raised with each new result. Those do not pass through the change log, and the lint's input must cover them.
CREATE TABLE nightloom.lint_digest_versions (
  user_id text PRIMARY KEY REFERENCES nightloom.users ON DELETE CASCADE,
  version bigint NOT NULL DEFAULT 1
);

-- A period that has lost all its writing loses its row, and no note need have changed for that.
CREATE FUNCTION nightloom.follow_dropped_digests() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  INSERT INTO nightloom.lint_digest_versions AS v (user_id)
  SELECT id FROM nightloom.users WHERE id IN (SELECT user_id FROM dropped WHERE result IS NOT NULL) ORDER BY id
  ON CONFLICT (user_id) DO UPDATE SET version = v.version + 1;
  IF NOT FOUND THEN RETURN NULL; END IF;
  INSERT INTO nightloom.wakeups AS w (job, cause, owed)
  SELECT job, 'retry', 1 FROM nightloom.job_states WHERE job IN ('wiki-lint', 'digest-files') ORDER BY job DESC
  ON CONFLICT (job, owner, cause) DO UPDATE SET
    owed = w.owed + 1, owed_since = CASE WHEN w.owed > w.sent THEN w.owed_since ELSE now() END;
  RETURN NULL;
END $$;

CREATE TRIGGER digests_follow_dropped AFTER DELETE ON nightloom.digests
  REFERENCING OLD TABLE AS dropped FOR EACH STATEMENT EXECUTE FUNCTION nightloom.follow_dropped_digests();
