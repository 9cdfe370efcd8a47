-- Up Migration

ALTER TABLE nightloom.graph_states
  -- At this place in the change log the graph lacked nothing, so a build need only read the notes changed since.
  ADD settled_seq bigint,
  -- Raised when a name comes to mean another node, in whichever notes, and lowered when the nodes have been grouped.
  ADD renamings integer NOT NULL DEFAULT 0;
