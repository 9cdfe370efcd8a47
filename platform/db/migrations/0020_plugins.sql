-- Up Migration

-- The plugins that a user has turned on.
CREATE TABLE nightloom.user_plugins (
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  plugin text NOT NULL,
  settings jsonb NOT NULL,
  -- Only the plugin reads these. They belong in no answer, log or export.
  secrets jsonb NOT NULL DEFAULT '{}',
  -- The operator gave the settings, so they may name files on the server.
  by_operator boolean NOT NULL DEFAULT false,
  cursor text,
  warnings text[] NOT NULL DEFAULT '{}',
  PRIMARY KEY (user_id, plugin)
);

CREATE TABLE nightloom.plugin_syncs (
  user_id text NOT NULL,
  plugin text NOT NULL,
  -- New for each sync that is owed.
  turn uuid NOT NULL DEFAULT gen_random_uuid(),
  -- The one process that may write. Another start, or new settings, shut it out.
  claim uuid,
  -- The next sync does not wait for the interval.
  asked boolean NOT NULL DEFAULT true,
  synced_at timestamptz,
  PRIMARY KEY (user_id, plugin),
  FOREIGN KEY (user_id, plugin) REFERENCES nightloom.user_plugins ON DELETE CASCADE
);
