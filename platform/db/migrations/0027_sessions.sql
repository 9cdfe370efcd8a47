-- Up Migration

-- The browsers that are signed in, and the links that sign one in.
CREATE TABLE nightloom.sessions (
  hash text PRIMARY KEY,
  kind text NOT NULL CHECK (kind IN ('cookie', 'link')),
  -- The user's token that it stands for, and ends with. Null for the operator.
  token_id bigint REFERENCES nightloom.tokens ON DELETE CASCADE,
  expires_at timestamptz NOT NULL
);
CREATE INDEX ON nightloom.sessions (token_id);
