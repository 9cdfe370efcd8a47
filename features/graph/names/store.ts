import { type Queryable, sql, table } from '../../../platform/db/database.ts';
import { type Changed, isAmong } from '../changes-store.ts';
import type { ExtractedEntity } from '../extraction/extraction.ts';

/** Openings come first, so that no long note holds up a short one. */
export function unnamedChunks(db: Queryable, user: string, changed: Changed, limit: number) {
  return db.rows<{ hash: string; text: string }>(sql`
    SELECT c.hash, c.text FROM nightloom.note_chunks c JOIN nightloom.eligible_notes n ON n.id = c.note_id
    WHERE c.user_id = ${user} AND n.user_id = ${user} AND ${isAmong(changed, sql`c.note_id`)}
      AND NOT EXISTS (SELECT FROM nightloom.chunk_names k WHERE k.user_id = ${user} AND k.chunk_hash = c.hash)
    ORDER BY c.position LIMIT ${limit}`);
}

export interface NamedChunk {
  hash: string;
  entities: ExtractedEntity[];
  questions: number;
}

/** Leaves out a text that has left the user's notes meanwhile. */
export async function saveNames(db: Queryable, user: string, chunks: NamedChunk[]): Promise<void> {
  await db.run(sql`
    INSERT INTO nightloom.chunk_names (user_id, chunk_hash, entities, questions)
    SELECT ${user}, hash, entities, questions FROM ${table(chunks, 'hash text, entities jsonb, questions int')} named
    WHERE EXISTS (SELECT FROM nightloom.note_chunks c WHERE c.user_id = ${user} AND c.hash = named.hash)
    ON CONFLICT DO NOTHING`);
}
