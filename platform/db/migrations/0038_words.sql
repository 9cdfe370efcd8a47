-- Up Migration

-- A note's words with their endings, each behind a mark of its user, by which a half-typed word is completed.
ALTER TABLE nightloom.note_terms ADD vocabulary tsvector NOT NULL DEFAULT '';
ALTER TABLE nightloom.note_terms ALTER vocabulary SET STATISTICS 0;
CREATE INDEX ON nightloom.note_terms USING gin (vocabulary) WITH (gin_pending_list_limit = 256);

-- The old terms serve until they are replaced. Meanwhile a search helps to replace them, and says that some are left.
UPDATE nightloom.note_heads SET indexed = NULL WHERE indexed IS NOT NULL;

-- Messages are indexed apart from notes, so that nothing that reads notes meets one. They never change and are taken in
-- order, so the highest position of a version, or of a model, says how far a conversation is done.
CREATE TABLE nightloom.message_terms (
  conversation_id uuid NOT NULL,
  position integer NOT NULL,
  user_id text NOT NULL,
  version integer NOT NULL,
  terms bigint[] NOT NULL,
  weights bytea NOT NULL,
  PRIMARY KEY (conversation_id, position),
  FOREIGN KEY (conversation_id, position) REFERENCES nightloom.conversation_messages ON DELETE CASCADE
) WITH (toast_tuple_target = 8160);
ALTER TABLE nightloom.message_terms ALTER terms SET STORAGE EXTERNAL, ALTER terms SET STATISTICS 0;
CREATE INDEX ON nightloom.message_terms USING gin (terms) WITH (gin_pending_list_limit = 256);
CREATE INDEX ON nightloom.message_terms (user_id);

CREATE TABLE nightloom.message_vectors (
  conversation_id uuid NOT NULL,
  position integer NOT NULL,
  part smallint NOT NULL,
  user_id text NOT NULL,
  model text NOT NULL,
  signs bit varying NOT NULL,
  embedding real[] NOT NULL,
  PRIMARY KEY (conversation_id, position, part),
  FOREIGN KEY (conversation_id, position) REFERENCES nightloom.conversation_messages ON DELETE CASCADE
);
ALTER TABLE nightloom.message_vectors ALTER embedding SET STORAGE EXTERNAL, ALTER embedding SET STATISTICS 0;
CREATE INDEX ON nightloom.message_vectors (user_id, model);
