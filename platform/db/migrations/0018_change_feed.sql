-- Up Migration

CREATE INDEX ON nightloom.sync_operations (user_id, key, seq);

-- The last operation that has expired. A reader who is behind it has missed a change.
ALTER TABLE nightloom.user_heads ADD COLUMN expired_seq bigint NOT NULL DEFAULT 0;

-- When the key came to hold a note. It tells a change from an addition once the earlier operations are gone.
ALTER TABLE nightloom.note_heads ADD COLUMN added_at timestamptz NOT NULL DEFAULT now();
UPDATE nightloom.note_heads SET added_at = written_at;

ALTER TABLE nightloom.sync_operations
  ADD COLUMN added_at timestamptz,
  ALTER rescued SET DEFAULT false,
  -- Null for a deletion that no reader needs. The row stays for the daily report, which counts it.
  ALTER key DROP NOT NULL;

-- The users whose feed has been read. A cursor names the feed, so one from another database or an earlier user of the
-- same name is known for what it is.
CREATE TABLE nightloom.change_feeds (
  user_id text PRIMARY KEY REFERENCES nightloom.users ON DELETE CASCADE,
  id uuid NOT NULL DEFAULT gen_random_uuid()
);

-- It lost its last note to a deletion, so its name may be all that is left of that note.
ALTER TABLE nightloom.tags ADD COLUMN orphaned boolean NOT NULL DEFAULT false;

CREATE OR REPLACE FUNCTION nightloom.stamp_tags() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  UPDATE nightloom.tags SET emptied_at = CASE WHEN TG_OP = 'DELETE' THEN clock_timestamp() END,
    orphaned = id IN (SELECT tag_id FROM changed WHERE NOT EXISTS (SELECT FROM nightloom.notes WHERE id = note_id))
  WHERE id = ANY (ARRAY(
    SELECT id FROM nightloom.tags t
    WHERE id = ANY (ARRAY(SELECT DISTINCT tag_id FROM changed))
      AND CASE WHEN TG_OP = 'DELETE' THEN NOT EXISTS (SELECT FROM nightloom.note_tags WHERE tag_id = t.id)
        ELSE emptied_at IS NOT NULL END
    FOR NO KEY UPDATE SKIP LOCKED));
  RETURN NULL;
END $$;

-- Deleted users whose workflows are still to be told, which Temporal may be too far away for at that moment.
CREATE TABLE nightloom.departures (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name text NOT NULL
);

-- Runs as its owner, so that an application's role needs rights on `users` alone.
CREATE FUNCTION nightloom.record_departures() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  INSERT INTO nightloom.departures (name) SELECT id FROM departed;
  RETURN NULL;
END $$;

CREATE TRIGGER users_record_departures AFTER DELETE ON nightloom.users
  REFERENCING OLD TABLE AS departed FOR EACH STATEMENT EXECUTE FUNCTION nightloom.record_departures();
