/** Postgres enforces both, so that they hold for plain SQL too. */
export const MAX_NOTE_BYTES = 5 * 1024 * 1024;
export const MAX_KEY_BYTES = 1024;
