-- Up Migration

CREATE TABLE nightloom.users (
  id text PRIMARY KEY CONSTRAINT user_id_is_1_to_128_printable_characters CHECK (id ~ '^[^\x01-\x1f\x7f]{1,128}$'),
  timezone text,
  language text,
  settings jsonb NOT NULL DEFAULT '{}' CHECK (jsonb_typeof(settings) = 'object'),
  created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE nightloom.tokens (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  hash text NOT NULL UNIQUE,
  created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON nightloom.tokens (user_id);

CREATE TABLE nightloom.system_configs (
  key text PRIMARY KEY,
  value jsonb NOT NULL,
  updated_at timestamptz NOT NULL DEFAULT now()
);
INSERT INTO nightloom.system_configs (key, value) VALUES ('database_id', to_jsonb(gen_random_uuid()));

-- A CHECK constraint could not name the note, and would copy its text into the error and the server's log.
CREATE FUNCTION nightloom.hash_body(key text, body text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  IF octet_length(body) > 5242880 THEN
    RAISE EXCEPTION 'The note "%" has % bytes, and the limit is 5 MB (5242880 bytes).', key, octet_length(body)
      USING ERRCODE = 'check_violation';
  END IF;
  IF octet_length(key) NOT BETWEEN 1 AND 1024 THEN
    RAISE EXCEPTION 'The key "%" has % bytes, and must have 1 to 1024.', left(key, 80), octet_length(key)
      USING ERRCODE = 'check_violation';
  END IF;
  RETURN md5(body);
END $$;

-- As an SQL function it would be parsed again for every statement that writes a note.
CREATE FUNCTION nightloom.hash_content(body text, title text, tags text[], index_only boolean, revision integer, created_at timestamptz)
RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN md5(md5(body) || ROW(title, tags, index_only, revision, extract(epoch FROM created_at))::text);
END $$;

CREATE TABLE nightloom.notes (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  key text NOT NULL,
  body text NOT NULL,
  -- `title` and `tags` are what a person gave beside the body. No job writes them.
  title text,
  tags text[],
  index_only boolean NOT NULL DEFAULT false,
  -- 'api' for HTTP and SQL, else '<kind>:<id>', such as 'vault:3'. A source changes and deletes only its own notes.
  source text NOT NULL DEFAULT 'api',
  -- A job that changes what readers see of a note raises this, and so wakes the others as any write does.
  revision integer NOT NULL DEFAULT 0,
  created_at timestamptz NOT NULL DEFAULT now(),
  updated_at timestamptz NOT NULL DEFAULT now(),
  body_hash text GENERATED ALWAYS AS (nightloom.hash_body(key, body)) STORED,
  content_hash text GENERATED ALWAYS AS (nightloom.hash_content(body, title, tags, index_only, revision, created_at)) STORED,
  CONSTRAINT dates_lie_in_the_years_1_to_9999 CHECK (
    least(created_at, updated_at) >= '0001-01-01Z' AND greatest(created_at, updated_at) < '10000-01-01Z'),
  UNIQUE (user_id, key)
);

CREATE FUNCTION nightloom.stamp_edit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.updated_at := now();
  RETURN NEW;
END $$;

-- Plain SQL need not keep `updated_at`. Other sources state their own dates.
CREATE TRIGGER notes_stamp_edit BEFORE UPDATE OF body ON nightloom.notes FOR EACH ROW
  WHEN (NEW.source = 'api' AND NEW.updated_at = OLD.updated_at AND NEW.body <> OLD.body)
  EXECUTE FUNCTION nightloom.stamp_edit();

-- Files beside the notes, by name only, so that a link to one is not taken for broken.
CREATE TABLE nightloom.attachments (
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  source text NOT NULL,
  path text NOT NULL,
  -- Every name that a link may call it by, in the form of `note_names.name`.
  names text[] NOT NULL,
  PRIMARY KEY (user_id, source, path)
);
CREATE INDEX ON nightloom.attachments USING gin (names);
