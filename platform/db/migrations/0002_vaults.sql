-- Up Migration

CREATE TABLE nightloom.vaults (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  folder text NOT NULL,
  -- The folder's inode and birth time, which tell it from another one at the same path.
  identity text,
  rules_hash text,
  -- Patterns from the command line. They outlast the run, so that a forgotten flag exposes nothing.
  index_only text[] NOT NULL DEFAULT '{}',
  -- Raised by every batch. A pass that finds it raised by another plans again.
  version bigint NOT NULL DEFAULT 0,
  imported_at timestamptz,
  scanned_at timestamptz,
  held text,
  -- How many notes there were when the hold began, so that notes added since do not make the loss look small.
  notes_when_held integer,
  UNIQUE (user_id, folder)
);

-- What a note's file was like when it was last read. It is apart from `notes`, where every write wakes the jobs.
CREATE TABLE nightloom.vault_files (
  note_id bigint PRIMARY KEY REFERENCES nightloom.notes ON DELETE CASCADE,
  -- As the disk spells it, which need not be the key's NFC.
  path text NOT NULL,
  -- Size, times and inode. Null if the file was so fresh that another write could leave them unchanged.
  stamp text,
  identity text,
  body_hash text NOT NULL,
  stated_updated text,
  stated_index_only boolean NOT NULL,
  warnings text[] NOT NULL
);

CREATE TABLE nightloom.vault_problems (
  vault_id bigint NOT NULL REFERENCES nightloom.vaults ON DELETE CASCADE,
  path text NOT NULL,
  message text NOT NULL,
  refused boolean NOT NULL
);
CREATE INDEX ON nightloom.vault_problems (vault_id);
