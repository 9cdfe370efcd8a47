import type { Queryable } from '../../platform/db/database.ts';
import { findUser } from '../../platform/db/users.ts';
import { notify } from '../notifications/index.ts';
import { type DigestKind, notifiedKinds } from './digest.ts';
import { takeUnnotified } from './drafts-store.ts';
import { readDigestText } from './store.ts';

/** One notification holds the newest digest and names the others that were caught up with it. */
export async function notifyOfDigests(tx: Queryable, kind: DigestKind, user: string): Promise<void> {
  const [newest, ...others] = await takeUnnotified(tx, kind, user);
  if (!newest || !notifiedKinds((await findUser(tx, user))?.settings).includes(kind)) return;
  const shown = await readDigestText(tx, newest.id);
  if (!shown) return;
  const periods = others.map(({ period }) => period).join(', ');
  const also = /^zh\b/i.test(newest.language) ? `同时补上了：${periods}` : `Also caught up: ${periods}`;
  const text = others.length > 0 ? `${shown.text.trimEnd()}\n\n${also}` : shown.text;
  await notify(tx, { user, job: kind, key: `${kind} ${newest.period}`, level: 'info', text, noteIds: shown.noteIds });
}
