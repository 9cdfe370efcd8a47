import { useState } from 'preact/hooks';
import { deed } from '../actions.ts';
import { api } from '../api.ts';
import { usePages } from '../load.ts';
import { Action, Await, More, Section } from '../parts/controls.tsx';
import { type Fields, Form, Line } from '../parts/form.tsx';
import type { Reader } from '../reader.ts';
import { moment, t } from '../words.ts';

export function Tokens({ user }: Reader) {
  const params = { user };
  const list = usePages(
    'tokens',
    (cursor, signal) => api.get('/v1/users/{user}/tokens', { params, query: { cursor }, signal }),
    [user],
  );
  const [secrets, setSecrets] = useState<Record<number, string>>({});
  async function make(field: Fields, form: HTMLFormElement) {
    const { id, token } = await api.post('/v1/users/{user}/tokens', {
      params,
      body: { name: field('name') || undefined },
    });
    setSecrets((earlier) => ({ ...earlier, [id]: token }));
    form.reset();
  }
  return (
    <Section title={t('Tokens')}>
      <p class="faint">{t('A token reaches only this user: over HTTP, over MCP, or to sign in here.')}</p>
      <Await of={list}>
        {({ items }) => (
          <ul class="rows">
            {items
              .map(({ id, name, created_at }) => ({ id, what: name ?? `${t('Token')} ${id}`, created_at }))
              .map(({ id, what, created_at }) => (
                <li key={id}>
                  <div>
                    {what} <span class="faint">· {moment(created_at)}</span>
                    {secrets[id] && (
                      <>
                        <pre class="secret">{secrets[id]}</pre>
                        <p class="warn">{t('Copy it now. It is shown only once.')}</p>
                      </>
                    )}
                  </div>
                  <Action
                    run={() =>
                      api
                        .delete('/v1/users/{user}/tokens/{id}', { params: { user, id } })
                        .then(() => deed(t('Revoked “{what}”.', { what })))
                    }
                    about={what}
                    sure={t('Revoke “{what}”? Whatever uses it stops working.', { what })}
                  >
                    {t('Revoke')}
                  </Action>
                </li>
              ))}
          </ul>
        )}
      </Await>
      <More of={list} />
      <Form class="inline" save={make}>
        <Line name="name" label={t('What it is for')} optional />
        <button type="submit">{t('New token')}</button>
      </Form>
    </Section>
  );
}
