-- Up Migration

-- A CHECK constraint would copy the row into the error and the server's log.
CREATE FUNCTION nightloom.hash_document(note_id bigint, format text, bytes bytea) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  IF octet_length(bytes) > 26214400 THEN
    RAISE EXCEPTION 'The document of note % has % bytes, and the limit is 25 MB (26214400 bytes).', note_id, octet_length(bytes)
      USING ERRCODE = 'check_violation';
  END IF;
  IF format NOT IN ('docx', 'xlsx', 'csv', 'html', 'pdf') THEN
    RAISE EXCEPTION 'The document of note % has the format "%", and must have docx, xlsx, csv, html or pdf.', note_id, left(format, 80)
      USING ERRCODE = 'check_violation';
  END IF;
  RETURN format || ':' || md5(bytes);
END $$;

-- The original of a note whose body was extracted from a file.
CREATE TABLE nightloom.documents (
  note_id bigint PRIMARY KEY REFERENCES nightloom.notes ON DELETE CASCADE,
  format text NOT NULL,
  bytes bytea NOT NULL,
  hash text GENERATED ALWAYS AS (nightloom.hash_document(note_id, format, bytes)) STORED,
  -- The version that made the note's body, and 0 for text from outside.
  extractor integer NOT NULL DEFAULT 0,
  -- The note's `body_hash` when the text was stored. A body that differs was written by a person, and is kept.
  text_hash text,
  warnings text[] NOT NULL DEFAULT '{}',
  -- The backfill changed the text, and has not yet seen it indexed and embedded.
  awaits_index boolean NOT NULL DEFAULT false,
  stored_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX ON nightloom.documents (extractor);
CREATE INDEX ON nightloom.documents (note_id) WHERE awaits_index;

CREATE FUNCTION nightloom.stamp_document() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  NEW.text_hash := coalesce(NEW.text_hash, (SELECT body_hash FROM nightloom.notes WHERE id = NEW.note_id));
  IF TG_OP = 'UPDATE' THEN NEW.stored_at := clock_timestamp(); END IF;
  RETURN NEW;
END $$;

CREATE TRIGGER documents_stamp BEFORE INSERT OR UPDATE OF format, bytes, extractor, text_hash ON nightloom.documents
  FOR EACH ROW EXECUTE FUNCTION nightloom.stamp_document();

-- Work for a backfill has come, so its marker is no longer true. Until this transaction ends, no run can leave one.
CREATE FUNCTION nightloom.reopen_backfill() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM pg_advisory_xact_lock_shared(hashtextextended('nightloom:marker:' || TG_ARGV[0], 0));
  DELETE FROM nightloom.system_configs WHERE value ->> 'backfill' = TG_ARGV[0];
  RETURN NULL;
END $$;

CREATE TRIGGER documents_reopen_backfill AFTER INSERT OR UPDATE OF format, bytes, extractor, text_hash ON nightloom.documents
  FOR EACH ROW WHEN (NEW.extractor < 1) EXECUTE FUNCTION nightloom.reopen_backfill('table-backfill');

-- Null for an item that can never succeed as it is.
ALTER TABLE nightloom.item_failures ALTER COLUMN retry_at DROP NOT NULL;

-- The extractor's version and the file's stamp when a document was refused, so that no scan reads it again.
ALTER TABLE nightloom.vault_problems ADD COLUMN stamp text;
