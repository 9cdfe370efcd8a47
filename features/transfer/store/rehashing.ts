import { type Queryable, raw, sql } from '../../../platform/db/database.ts';
import { DIGEST_KINDS } from '../../../platform/time/periods.ts';
import { activePeriods, type DigestKind } from '../../digests/index.ts';

/** Two kinds of hashes cover notes' ids. After these have moved by `shift`, each is made to say what it said before. */
export async function rehash(tx: Queryable, user: string, shift: number): Promise<void> {
  // A digest whose fingerprint no longer fits would be made again.
  const kinds = Object.keys(DIGEST_KINDS) as DigestKind[];
  await tx.run(sql`
    UPDATE nightloom.digests d SET fingerprint = present.fingerprint
    FROM (${activePeriods(user, kinds, sql`note_id - ${shift}`)}) past
    JOIN (${activePeriods(user, kinds)}) present USING (kind, period)
    WHERE d.user_id = ${user} AND d.kind = past.kind AND d.period = past.period AND d.fingerprint = past.fingerprint`);

  // A broken heading that was dismissed would come back.
  for (const table of ['lint_findings', 'lint_dismissals']) {
    await tx.run(sql`
      UPDATE nightloom.${raw(table)} f SET subject = md5(l.target_id || '#' || place)
      FROM nightloom.resolved_links l, coalesce(l.heading, '^' || l.block) place
      WHERE l.user_id = ${user} AND f.note_id = l.note_id AND f.rule = 'broken-heading'
        AND f.subject = md5(l.target_id - ${shift} || '#' || place)`);
  }
}
