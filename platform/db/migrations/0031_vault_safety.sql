-- Up Migration

ALTER TABLE nightloom.vaults
  -- The service watches it after every start. No earlier vault is: one that was imported once may hold anything by now.
  ADD watched boolean NOT NULL DEFAULT false,
  -- Why the service cannot follow it right now.
  ADD watch_error text,
  -- Index-only patterns that matched no file in the last scan.
  ADD unmatched_patterns text[] NOT NULL DEFAULT '{}',
  -- Each subfolder whose loss is held, with the number of notes that went with it.
  ADD held_folders jsonb NOT NULL DEFAULT '{}';

-- The path at which a pattern made the note index-only, if it has left that pattern's reach since.
ALTER TABLE nightloom.vault_files ADD protected_as text;

-- What a person decided about notes that are gone, for when they come back. It holds no name and no text.
CREATE TABLE nightloom.saved_decisions (
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  key_hash text NOT NULL,
  body_hash text NOT NULL,
  -- Of the key's last part.
  name_hash text NOT NULL,
  kept boolean NOT NULL,
  dismissals jsonb NOT NULL,
  -- Why a vault's note was index-only, if not by its own front matter.
  protection text CHECK (protection IN ('pattern', 'move')),
  expires_at timestamptz NOT NULL DEFAULT now() + interval '30 days'
);
CREATE INDEX ON nightloom.saved_decisions (user_id, key_hash);
CREATE INDEX ON nightloom.saved_decisions (user_id, body_hash);

CREATE FUNCTION nightloom.hash_name(key text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT md5(regexp_replace(key, '^.*/', ''))
$$;

-- The user's row is gone already when this deletion cascades from it, and then nothing is kept.
CREATE FUNCTION nightloom.save_decisions() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  INSERT INTO nightloom.saved_decisions (user_id, key_hash, body_hash, name_hash, kept, dismissals, protection)
  SELECT u.id, md5(OLD.key), OLD.body_hash, nightloom.hash_name(OLD.key), kept, coalesce(dismissals, '[]'), protection
  FROM nightloom.users u, (SELECT
    EXISTS (SELECT FROM nightloom.kept_notes WHERE note_id = OLD.id) AS kept,
    (SELECT jsonb_agg(to_jsonb(d) - 'note_id') FROM nightloom.lint_dismissals d WHERE note_id = OLD.id) AS dismissals,
    (SELECT CASE WHEN protected_as IS NOT NULL THEN 'move' WHEN OLD.index_only AND NOT stated_index_only THEN 'pattern' END
      FROM nightloom.vault_files WHERE note_id = OLD.id) AS protection) decided
  WHERE u.id = OLD.user_id AND (kept OR dismissals IS NOT NULL OR protection IS NOT NULL);
  RETURN OLD;
END $$;

CREATE TRIGGER notes_save_decisions BEFORE DELETE ON nightloom.notes
  FOR EACH ROW EXECUTE FUNCTION nightloom.save_decisions();

-- A note is back when its key is, or when just one note has its text and its name in another folder. This waits for the
-- parse, so that it costs a write nothing: neither lint nor dedupe looks at a note before then.
CREATE FUNCTION nightloom.restore_decisions() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  WITH returned AS (
    DELETE FROM nightloom.saved_decisions s USING parsed p,
      LATERAL (SELECT * FROM nightloom.notes WHERE id = p.note_id LIMIT 1) n
    WHERE s.user_id = n.user_id AND s.expires_at > now()
      AND (s.key_hash = md5(n.key) OR (s.body_hash = n.body_hash AND s.name_hash = nightloom.hash_name(n.key)
        AND NOT EXISTS (SELECT FROM nightloom.notes twin WHERE twin.user_id = n.user_id AND twin.id <> n.id
          AND twin.body_hash = n.body_hash AND nightloom.hash_name(twin.key) = s.name_hash)))
    RETURNING n.id, s.kept, s.dismissals
  ), kept AS (
    INSERT INTO nightloom.kept_notes (note_id) SELECT id FROM returned WHERE kept ON CONFLICT DO NOTHING
  )
  INSERT INTO nightloom.lint_dismissals (note_id, rule, subject)
  SELECT id, rule, subject FROM returned, jsonb_to_recordset(dismissals) AS d (rule text, subject text)
  ON CONFLICT DO NOTHING;
  RETURN NULL;
END $$;

CREATE TRIGGER note_parses_restore_decisions AFTER INSERT ON nightloom.note_parses
  REFERENCING NEW TABLE AS parsed FOR EACH STATEMENT EXECUTE FUNCTION nightloom.restore_decisions();

-- A broken heading's subject holds its target's id, which a target that comes back does not keep. So its dismissal is
-- also stored under the link as it is written.
INSERT INTO nightloom.lint_dismissals (note_id, rule, subject)
SELECT note_id, rule, md5(f.target) FROM nightloom.lint_dismissals JOIN nightloom.lint_findings f USING (note_id, rule, subject)
WHERE rule = 'broken-heading' ON CONFLICT DO NOTHING;
