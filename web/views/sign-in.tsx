import { api, session } from '../api.ts';
import { Advice } from '../parts/controls.tsx';
import { Form } from '../parts/form.tsx';
import { t } from '../words.ts';

/** Takes a token, a link's secret, or the whole link. */
export async function signIn(given: string): Promise<void> {
  const token = (/^https?:/.test(given) && new URLSearchParams(given.split('?').at(-1)).get('sign-in')) || given;
  session.set(await api.post('/v1/session', { body: { token } }));
}

export function SignIn() {
  return (
    <main class="welcome">
      <h1>Nightloom</h1>
      <p>
        <Advice>{t('Open the link that `nightloom up` or `nightloom page` prints, or give your token.')}</Advice>
      </p>
      <Form class="inline" save={(field) => signIn(field('token'))}>
        <input name="token" type="password" required aria-label={t('Token')} placeholder={t('Token')} />
        <button type="submit">{t('Sign in')}</button>
      </Form>
    </main>
  );
}
