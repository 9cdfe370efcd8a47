-- Up Migration

-- A row for each name, and for each entity that a person has split off. It holds no word of any note: what an entity
-- is called is read from its mentions, and so goes with their notes.
CREATE TABLE nightloom.entities (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  -- Of its node in `graph_facts`. Null for one that was split off.
  name_hash text,
  -- The rest is worked out from mentions and corrections. This is the row that it has been joined to.
  into_id bigint REFERENCES nightloom.entities ON DELETE SET NULL,
  -- It was a person who joined it.
  merged boolean NOT NULL DEFAULT false,
  -- The note that is about it.
  note_id bigint REFERENCES nightloom.graph_notes ON DELETE SET NULL,
  name text,
  kind text,
  hidden boolean NOT NULL DEFAULT false,
  -- A person has said that it is one, and no namesakes.
  confirmed boolean NOT NULL DEFAULT false,
  -- Covers the notes that mention it, if it is among those that get a summary.
  summary_input text,
  UNIQUE (user_id, name_hash)
);
CREATE INDEX ON nightloom.entities (into_id) WHERE into_id IS NOT NULL;
CREATE INDEX ON nightloom.entities (note_id) WHERE note_id IS NOT NULL;
CREATE INDEX ON nightloom.entities (user_id) WHERE name IS NOT NULL;
CREATE INDEX ON nightloom.entities (user_id) WHERE summary_input IS NOT NULL;

-- A name in a note's share of the graph, and the entity that it means there.
CREATE TABLE nightloom.entity_mentions (
  note_id bigint NOT NULL REFERENCES nightloom.graph_notes ON DELETE CASCADE,
  user_id text NOT NULL,
  node text NOT NULL,
  name_id bigint NOT NULL REFERENCES nightloom.entities ON DELETE CASCADE,
  entity_id bigint NOT NULL REFERENCES nightloom.entities ON DELETE CASCADE,
  label text NOT NULL,
  kind text NOT NULL,
  -- Null for one of the note's own names that its text does not hold.
  quote text,
  role text CHECK (role IN ('title', 'alias')),
  -- False for a title, or a file's name, that nothing in the note shows to be a thing's.
  telling boolean NOT NULL DEFAULT true,
  -- The nodes of its singular, and of what the note says that it is short for.
  singular text,
  expansion text,
  -- What the note says of it that one person has only one of, as {"works_at": node}.
  traits jsonb,
  PRIMARY KEY (note_id, node)
);
CREATE INDEX ON nightloom.entity_mentions (user_id, node);
CREATE INDEX ON nightloom.entity_mentions (entity_id);
CREATE INDEX ON nightloom.entity_mentions (name_id);

-- What people have said of entities. No job writes these, and every build applies them again in order.
CREATE TABLE nightloom.entity_corrections (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  action text NOT NULL CHECK (action IN ('merge', 'split', 'change', 'dismiss')),
  entity_id bigint NOT NULL REFERENCES nightloom.entities ON DELETE CASCADE,
  -- What it is merged into, what is split off it, or what it is not the same as.
  other_id bigint REFERENCES nightloom.entities ON DELETE CASCADE,
  name text,
  kind text,
  hidden boolean,
  -- Some note that has mentioned it. When none is left, a person's words about it go too.
  witness_id bigint REFERENCES nightloom.notes ON DELETE SET NULL,
  created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON nightloom.entity_corrections (user_id);
CREATE INDEX ON nightloom.entity_corrections (entity_id);
CREATE INDEX ON nightloom.entity_corrections (other_id);
CREATE INDEX ON nightloom.entity_corrections (witness_id);

CREATE TABLE nightloom.split_notes (
  correction_id bigint NOT NULL REFERENCES nightloom.entity_corrections ON DELETE CASCADE,
  note_id bigint NOT NULL REFERENCES nightloom.notes ON DELETE CASCADE,
  PRIMARY KEY (note_id, correction_id)
);
CREATE INDEX ON nightloom.split_notes (correction_id);

-- Each statement is {text, sources}, which are positions in `entity_summary_sources`.
CREATE TABLE nightloom.entity_summaries (
  entity_id bigint PRIMARY KEY REFERENCES nightloom.entities ON DELETE CASCADE,
  input_hash text NOT NULL,
  statements jsonb NOT NULL
);

-- All that the model read. The summary goes with any of it.
CREATE TABLE nightloom.entity_summary_sources (
  entity_id bigint NOT NULL REFERENCES nightloom.entity_summaries ON DELETE CASCADE,
  position integer NOT NULL,
  note_id bigint NOT NULL REFERENCES nightloom.graph_notes ON DELETE CASCADE,
  quote text NOT NULL,
  PRIMARY KEY (entity_id, position)
);
CREATE INDEX ON nightloom.entity_summary_sources (note_id);

CREATE FUNCTION nightloom.drop_entity_summary() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  DELETE FROM nightloom.entity_summaries WHERE entity_id = OLD.entity_id;
  DELETE FROM nightloom.item_marks WHERE job = 'entity-summaries' AND step = 'summarise' AND item = OLD.entity_id::text
    AND owner = (SELECT user_id FROM nightloom.entities WHERE id = OLD.entity_id);
  RETURN NULL;
END $$;

CREATE TRIGGER entity_summary_sources_drop_summary AFTER DELETE ON nightloom.entity_summary_sources
  FOR EACH ROW EXECUTE FUNCTION nightloom.drop_entity_summary();

-- By these a node's neighbourhood is found.
CREATE INDEX ON nightloom.graph_facts (user_id, target) WHERE origin = 'tag';
CREATE INDEX ON nightloom.graph_notes (user_id, md5(lower(normalize(label, NFKC))));

-- Each name in a stored graph is an entity at once. The next build joins those that are one, and asks no model for that.
INSERT INTO nightloom.entities (user_id, name_hash)
SELECT DISTINCT user_id, md5(target) FROM nightloom.graph_facts WHERE target LIKE 'entity:%';

INSERT INTO nightloom.entity_mentions (note_id, user_id, node, name_id, entity_id, label, kind, quote)
SELECT DISTINCT ON (f.note_id, f.target) f.note_id, f.user_id, f.target, e.id, e.id, f.target_label, f.target_kind, f.quote
FROM nightloom.graph_facts f JOIN nightloom.entities e ON e.user_id = f.user_id AND e.name_hash = md5(f.target)
ORDER BY f.note_id, f.target, f.relation <> 'mentions';

UPDATE nightloom.graph_notes SET fingerprint = '';
UPDATE nightloom.graph_states SET recipe = NULL;
