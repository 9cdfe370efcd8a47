-- Up Migration

-- Every key at which a feed or a plugin has written. A row whose note is gone means that the user deleted it, by
-- whatever way. It outlasts the note, so it holds hashes only.
CREATE TABLE nightloom.source_keys (
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  source text NOT NULL,
  key_hash text NOT NULL,
  -- What the source last wrote. Where the note differs, a person has changed it.
  body_hash text NOT NULL,
  index_only boolean NOT NULL,
  PRIMARY KEY (user_id, source, key_hash)
);

CREATE TABLE nightloom.feeds (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  -- Null once it is removed. The row stays with the notes, so that adding it again doubles none.
  url text,
  host text,
  -- Of the URL that the user gave and of those that it has moved to.
  url_hashes text[] NOT NULL,
  title text,
  -- Its first id, once a restore has given it another. Its notes' keys go on using that one.
  folder text,
  interval_minutes integer NOT NULL CHECK (interval_minutes >= 15),
  index_only boolean NOT NULL,
  -- Raised by every poll and by a change of URL, so that a poll which was overtaken writes nothing.
  version bigint NOT NULL DEFAULT 0,
  etag text,
  last_modified text,
  polled_at timestamptz,
  succeeded_at timestamptz,
  next_poll_at timestamptz NOT NULL DEFAULT now(),
  failures integer NOT NULL DEFAULT 0,
  code text,
  error text,
  -- A Retry-After that this feed was given. It holds every feed at that host.
  quiet_host text,
  quiet_until timestamptz,
  created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON nightloom.feeds (user_id, id);
CREATE INDEX ON nightloom.feeds (quiet_host) WHERE quiet_host IS NOT NULL;

-- Every entry that a feed has shown, by hashes of its parts. It outlasts the entry's note and holds none of its text.
CREATE TABLE nightloom.feed_entries (
  feed_id bigint NOT NULL REFERENCES nightloom.feeds ON DELETE CASCADE,
  name text NOT NULL,
  -- It was too old for the first fetch, and has no note.
  skipped boolean NOT NULL,
  guid text,
  link text,
  title text,
  text text,
  date text,
  PRIMARY KEY (feed_id, name)
);
