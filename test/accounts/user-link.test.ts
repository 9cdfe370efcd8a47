import { beforeAll, expect, test } from 'vitest';
import { credentials } from '../../features/accounts/sessions.ts';
import { startApiAlone } from '../support/api-alone.ts';

let app;
beforeAll(async () => {
  app = await startApiAlone();
  for (const user of ['alice', 'bob']) await app.http('PUT', `/v1/users/${user}/notes/a`, { body: 'Mine.' });
});

const linkOf = (user) => credentials(app.db, app.token).userLink(app.url, user);

test("a user's link reaches that user alone, until its token is revoked", async () => {
  const [, token] = (await linkOf('bob')).split('sign-in=');
  const signIn = () => app.http('POST', '/v1/session', { token }, '');
  const { body, headers } = await signIn();
  expect(body).toEqual({ role: 'user', user: 'bob' });
  const [cookie] = headers.get('set-cookie').split(';');
  const status = async (path) => (await fetch(app.url + path, { headers: { cookie } })).status;
  const paths = ['/v1/users/bob/notes/a', '/v1/users/alice/notes/a', '/v1/users'];
  expect(await Promise.all(paths.map(status))).toEqual([200, 403, 403]);

  const [{ id }] = (await app.http('GET', '/v1/users/bob/tokens')).body.items;
  await app.http('DELETE', `/v1/users/bob/tokens/${id}`);
  expect([await status(paths[0]), (await signIn()).status]).toEqual([401, 401]);
});

test('there is no link for a user who does not exist', async () => {
  await expect(linkOf('bobb')).rejects.toThrow(/no user.*bobb/);
});
