-- Up Migration

-- It raises an error of its own, since a failed check would copy the note's text into the server's log.
CREATE FUNCTION nightloom.check_metadata(key text, metadata json) RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  IF json_typeof(metadata) <> 'object' OR octet_length(metadata::text) > 4096 THEN
    RAISE EXCEPTION 'The metadata of the note "%" must be a JSON object of at most 4096 bytes.', key
      USING ERRCODE = 'check_violation';
  END IF;
  RETURN true;
END $$;

-- The writer's own, which no job reads. Unlike jsonb, json keeps the order of keys and takes any string.
ALTER TABLE nightloom.notes
  ADD metadata json CONSTRAINT metadata_is_a_small_object CHECK (metadata IS NULL OR nightloom.check_metadata(key, metadata));

DROP TRIGGER notes_raise_revision ON nightloom.notes;
CREATE TRIGGER notes_raise_revision BEFORE UPDATE OF project, importance, metadata ON nightloom.notes FOR EACH ROW
  WHEN ((NEW.project, NEW.importance, NEW.metadata::text) IS DISTINCT FROM (OLD.project, OLD.importance, OLD.metadata::text))
  EXECUTE FUNCTION nightloom.raise_revision();
