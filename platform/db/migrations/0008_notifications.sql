-- Up Migration

-- The inbox. A null user is the operator.
CREATE TABLE nightloom.notifications (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text REFERENCES nightloom.users ON DELETE CASCADE,
  owner text GENERATED ALWAYS AS (coalesce(user_id, '')) STORED,
  key text NOT NULL,
  -- What receivers drop repeats by. Unlike `id`, it is not used again by another database.
  message_id uuid NOT NULL DEFAULT gen_random_uuid(),
  job text,
  level text NOT NULL CHECK (level IN ('info', 'warning', 'error')),
  text text NOT NULL,
  -- How many notes the text was made from, so that the loss of one shows even where no trigger fired.
  note_count integer NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX ON nightloom.notifications (owner, md5(key));
CREATE INDEX ON nightloom.notifications (user_id, id);
CREATE INDEX ON nightloom.notifications (created_at);

CREATE TABLE nightloom.notification_notes (
  notification_id bigint NOT NULL REFERENCES nightloom.notifications ON DELETE CASCADE,
  note_id bigint NOT NULL REFERENCES nightloom.notes ON DELETE CASCADE,
  PRIMARY KEY (notification_id, note_id)
);
CREATE INDEX ON nightloom.notification_notes (note_id);

-- All that may be read or sent.
CREATE VIEW nightloom.shown_notifications AS
SELECT * FROM nightloom.notifications m
WHERE note_count = (
  SELECT count(*) FROM nightloom.notification_notes s JOIN nightloom.shown_notes n ON n.id = s.note_id
  WHERE s.notification_id = m.id AND NOT n.index_only);

-- Runs as its owner, so that an application's role needs rights on `notes` alone.
CREATE FUNCTION nightloom.withdraw_notification() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  DELETE FROM nightloom.notifications WHERE id = OLD.notification_id;
  RETURN NULL;
END $$;

CREATE TRIGGER notification_notes_withdraw AFTER DELETE ON nightloom.notification_notes
  FOR EACH ROW EXECUTE FUNCTION nightloom.withdraw_notification();

-- A note that becomes `index_only`, in either way, is parsed again.
CREATE FUNCTION nightloom.withdraw_index_only_notifications() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM nightloom.notification_notes WHERE note_id IN (
    SELECT n.id FROM new_parses p JOIN nightloom.notes n ON n.id = p.note_id WHERE p.index_only OR n.index_only);
  RETURN NULL;
END $$;

CREATE TRIGGER note_parses_withdraw_notifications AFTER INSERT ON nightloom.note_parses
  REFERENCING NEW TABLE AS new_parses FOR EACH STATEMENT EXECUTE FUNCTION nightloom.withdraw_index_only_notifications();

-- What is still to be sent. A row goes when its last part has.
CREATE TABLE nightloom.deliveries (
  notification_id bigint NOT NULL REFERENCES nightloom.notifications ON DELETE CASCADE,
  channel text NOT NULL CHECK (channel IN ('webhook', 'telegram', 'desktop')),
  user_id text,
  created_at timestamptz NOT NULL DEFAULT now(),
  -- Raised by every attempt, so that of two runs that overlap only one records its result.
  attempts integer NOT NULL DEFAULT 0,
  parts_sent integer NOT NULL DEFAULT 0,
  -- A hash of the channel's settings at the last attempt. The columns below count only while it is current.
  setup text,
  -- The channel's other messages wait for this one.
  leads boolean NOT NULL DEFAULT false,
  failures integer NOT NULL DEFAULT 0,
  failed_at timestamptz,
  -- The sum of its waits. A clock would also count the time that the machine was off.
  waited_ms bigint NOT NULL DEFAULT 0,
  -- The end of its backoff, which a person's request skips, and of the receiver's Retry-After, which nothing does.
  retry_at timestamptz,
  not_before timestamptz,
  set_aside_at timestamptz,
  PRIMARY KEY (notification_id, channel)
);
CREATE INDEX ON nightloom.deliveries (user_id, channel);
