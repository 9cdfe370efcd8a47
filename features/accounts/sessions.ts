import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { Queryable } from '../../platform/db/database.ts';
import { DAY } from '../../workflows/rules/duration.ts';
import * as store from './sessions-store.ts';
import { createToken, hashToken } from './tokens.ts';

export const LASTS_MS = { link: DAY, cookie: 30 * DAY };
const OPERATOR: store.Holder = { tokenId: null, user: null };

/** Who stands behind a token, a link or a cookie. */
export function credentials(db: Queryable, operatorToken: string) {
  const operatorHash = Buffer.from(hashToken(operatorToken));
  // With the operator's token in the hash, a new one ends every session.
  const hashOf = (secret: string) => hashToken(`${operatorToken}\n${secret}`);

  async function open(kind: store.SessionKind, holder: store.Holder): Promise<string> {
    const secret = randomBytes(32).toString('base64url');
    await store.addSession(db, kind, hashOf(secret), holder, LASTS_MS[kind]);
    return secret;
  }

  /** The secret follows a `#`, so that no proxy logs it. */
  async function linkFor(holder: store.Holder, url: string, user: string | undefined): Promise<string> {
    return `${url}/#/?${new URLSearchParams({ ...(user && { user }), 'sign-in': await open('link', holder) })}`;
  }

  return {
    async ofToken(token: string): Promise<store.Holder | undefined> {
      const hash = hashToken(token);
      return timingSafeEqual(Buffer.from(hash), operatorHash) ? OPERATOR : store.tokenHolder(db, hash);
    },
    ofSession: (kind: store.SessionKind, secret: string) => store.sessionHolder(db, kind, hashOf(secret)),
    openCookie: (holder: store.Holder) => open('cookie', holder),
    close: (secret: string) => store.deleteSession(db, hashOf(secret)),

    /** Signs in as the operator, who reaches every user. `shown` is only the one that the page opens with. */
    link: (url: string, shown?: string) => linkFor(OPERATOR, url, shown),

    /** Signs in as this user alone. It stands for a token of its own, so that revoking that token ends it. */
    async userLink(url: string, user: string): Promise<string> {
      const { id } = await createToken({ db }, user, 'nightloom page');
      return linkFor({ tokenId: id, user }, url, user);
    },
  };
}

export type Credentials = ReturnType<typeof credentials>;
