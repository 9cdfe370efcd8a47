-- Up Migration

-- The notes written just before and after one are its neighbours here, even among thousands that one import dated alike.
DROP INDEX nightloom.notes_user_id_updated_at_id_idx;
CREATE INDEX ON nightloom.notes (user_id, updated_at, id);
