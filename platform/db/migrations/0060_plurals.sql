-- Up Migration

-- Whether a name that an edit adds or drops is the singular of another note's.
CREATE INDEX ON nightloom.entity_mentions (user_id, singular) WHERE singular IS NOT NULL;
