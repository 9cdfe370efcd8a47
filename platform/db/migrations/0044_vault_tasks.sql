-- Up Migration

ALTER TABLE nightloom.todos
  ALTER due_at DROP NOT NULL,
  -- Null with a due time: it was overdue when it was read from its note, and is owed one notice with all that are.
  ALTER remind_at DROP NOT NULL,
  -- A day, or the time that a note gives, in ISO 8601. It holds in any zone, and `due_at` is what it means in `zone`.
  ADD due_stated text,
  ADD zone text,
  -- A task's text is in `note_tasks`, and goes with its note. This row stays for a while, unseen, and knows the task
  -- again by the hash, so that one which moves is neither reminded of again nor opened again.
  ALTER content DROP NOT NULL,
  ADD task_hash text,
  -- Its box when it was last read. Only a change of the box overrules what a person did here.
  ADD ticked boolean NOT NULL DEFAULT false,
  -- A person deleted it here, and its line may still stand.
  ADD dismissed boolean NOT NULL DEFAULT false,
  -- When its line was first missed.
  ADD gone_at timestamptz,
  ADD CHECK ((content IS NULL) <> (task_hash IS NULL));
CREATE INDEX ON nightloom.todos (user_id, task_hash) WHERE task_hash IS NOT NULL;

CREATE TABLE nightloom.note_tasks (
  todo_id bigint PRIMARY KEY REFERENCES nightloom.todos ON DELETE CASCADE,
  note_id bigint NOT NULL REFERENCES nightloom.notes ON DELETE CASCADE,
  line integer NOT NULL,
  text text NOT NULL
);
CREATE INDEX ON nightloom.note_tasks (note_id);

-- The state in which each note was last read for tasks.
CREATE TABLE nightloom.task_readings (
  note_id bigint PRIMARY KEY REFERENCES nightloom.notes ON DELETE CASCADE,
  stamp text NOT NULL
);

-- All that may be listed or reminded of.
CREATE VIEW nightloom.shown_todos AS
SELECT t.id, t.user_id, coalesce(t.content, k.text) AS content, t.due_at, t.due_stated, t.remind_at, t.reminded_at,
  t.done_at, t.created_at, k.note_id, k.note, k.line
FROM nightloom.todos t LEFT JOIN LATERAL (
  SELECT k.text, k.note_id, n.key AS note, k.line
  FROM nightloom.note_tasks k JOIN nightloom.shown_notes n ON n.id = k.note_id
  WHERE t.content IS NULL AND k.todo_id = t.id AND n.user_id = t.user_id AND NOT n.index_only LIMIT 1) k ON true
WHERE NOT t.dismissed AND coalesce(t.content, k.text) IS NOT NULL;
