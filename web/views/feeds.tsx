import { act, deed } from '../actions.ts';
import { api } from '../api.ts';
import { usePages } from '../load.ts';
import { Action, Advice, Await, More, Section, When } from '../parts/controls.tsx';
import { type Fields, Form, Line } from '../parts/form.tsx';
import type { Reader } from '../reader.ts';
import { t } from '../words.ts';

export function Feeds({ user, profile }: Reader) {
  const params = { user };
  const list = usePages(
    'feeds',
    (cursor, signal) => api.get('/v1/users/{user}/feeds', { params, query: { cursor, limit: 20 }, signal }),
    [user],
  );
  async function add(field: Fields, form: HTMLFormElement) {
    const { id, url } = await api.post('/v1/users/{user}/feeds', { params, body: { url: field('url') } });
    form.reset();
    return deed(t('Added “{what}”.', { what: url }), () =>
      api.delete('/v1/users/{user}/feeds/{id}', { params: { user, id } }),
    );
  }
  const automatic = profile.settings.rss_auto !== false;
  // The tick shows what is stored, so a click that could not be saved leaves it as it was.
  function poll(click: MouseEvent) {
    click.preventDefault();
    act(() => api.put('/v1/users/{user}', { params, body: { settings: { rss_auto: !automatic } } }));
  }
  const polling = (
    <label>
      <input type="checkbox" checked={automatic} onClick={poll} />
      {t('Fetch automatically')}
    </label>
  );
  return (
    <Section title={t('Feeds')} aside={polling}>
      <Await of={list}>
        {({ items }) => (
          <ul class="rows">
            {items.map(({ id, url, title, notes, error, last_success_at }) => (
              <li key={id}>
                <div>
                  {title ?? url}
                  <p class="faint">
                    {title && `${url} · `}
                    {t('{n} {note|notes}', { n: notes })} · <When at={last_success_at} />
                  </p>
                  {error && (
                    <p class="bad">
                      <Advice>{error}</Advice>
                    </p>
                  )}
                </div>
                <Action
                  run={() =>
                    api
                      .delete('/v1/users/{user}/feeds/{id}', { params: { user, id } })
                      .then(() => deed(t('Removed “{what}”.', { what: title ?? url })))
                  }
                  about={title ?? url}
                  sure={t('Remove “{what}”? Its notes stay.', { what: title ?? url })}
                >
                  {t('Remove')}
                </Action>
              </li>
            ))}
          </ul>
        )}
      </Await>
      <More of={list} />
      <Form class="inline" save={add}>
        <Line name="url" label={t('Address of a feed')} />
        <button type="submit">{t('Add')}</button>
      </Form>
    </Section>
  );
}
