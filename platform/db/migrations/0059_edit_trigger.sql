-- Up Migration

-- Most updates are of one note, like most inserts. It is safe without a search path of its own only while it names
-- every operator and table with its schema.
CREATE FUNCTION nightloom.queue_edited_note() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
  IF NEW.key OPERATOR(pg_catalog.<>) OLD.key OR NEW.user_id OPERATOR(pg_catalog.<>) OLD.user_id THEN
    INSERT INTO nightloom.outbox (user_id, key) VALUES (OLD.user_id, OLD.key), (NEW.user_id, NEW.key);
  ELSIF NEW.content_hash OPERATOR(pg_catalog.<>) OLD.content_hash OR NEW.id OPERATOR(pg_catalog.<>) OLD.id THEN
    INSERT INTO nightloom.outbox (user_id, key) VALUES (NEW.user_id, NEW.key);
  END IF;
  RETURN NULL;
END $$;

DROP TRIGGER IF EXISTS notes_outbox_update ON nightloom.notes;
CREATE TRIGGER notes_outbox_update AFTER UPDATE ON nightloom.notes
  FOR EACH ROW EXECUTE FUNCTION nightloom.queue_edited_note();

CREATE OR REPLACE FUNCTION nightloom.queue_changes() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF TG_OP = 'DELETE' THEN
    INSERT INTO nightloom.outbox (user_id, key) SELECT user_id, key FROM old_notes;
  ELSE
    INSERT INTO nightloom.outbox (user_id, key) SELECT user_id, key FROM nightloom.notes;
  END IF;
  RETURN NULL;
END $$;
