import { deed } from '../actions.ts';
import { api, type Item } from '../api.ts';
import { usePages } from '../load.ts';
import { Action, Advice, Await, More, Section } from '../parts/controls.tsx';
import { withoutMarkup } from '../parts/quote.tsx';
import { noteHref } from '../place.ts';
import { t, titleOf } from '../words.ts';

function Suggestion({
  user,
  of: { id, note, target, quote, editable },
}: {
  user: string;
  of: Item<'/v1/users/{user}/suggestions'>;
}) {
  const params = { user, id };
  const names = { note: titleOf({ key: note }), target: titleOf({ key: target }) };
  const about = `${names.note} → ${names.target}`;
  async function accept() {
    const edit = await api.post('/v1/users/{user}/suggestions/{id}/accept', { params });
    return deed(t('Linked “{note}” to “{target}”.', names), () =>
      api.post('/v1/users/{user}/edits/{id}/undo', { params: { user, id: edit.id } }),
    );
  }
  async function dismiss() {
    await api.post('/v1/users/{user}/suggestions/{id}/dismiss', { params });
    return deed(t('Dismissed “{what}”.', { what: about }), () =>
      api.post('/v1/users/{user}/suggestions/{id}/restore', { params }),
    );
  }
  return (
    <li>
      <div>
        <a href={noteHref(note, { quote })}>{names.note}</a> → <a href={noteHref(target)}>{names.target}</a>
        <p class="snippet">{withoutMarkup(quote)}</p>
      </div>
      <span class="verbs">
        {editable && (
          <Action run={accept} about={about}>
            {t('Accept')}
          </Action>
        )}
        <Action run={dismiss} about={about}>
          {t('Dismiss')}
        </Action>
      </span>
    </li>
  );
}

/** All of a user's, or one note's. `folder` is the vault whose owner could allow edits. */
export function Suggestions({ user, note, folder }: { user: string; note?: string; folder?: string | undefined }) {
  const list = usePages(
    'suggestions',
    (cursor, signal) =>
      api.get('/v1/users/{user}/suggestions', {
        params: { user },
        query: { note, cursor, limit: cursor ? 20 : 3 },
        signal,
      }),
    [user, note],
  );
  if (!list.error && !list.data?.items.length) return null;
  return (
    <Section title={t('Suggested links')}>
      <Await of={list}>
        {({ items }) => (
          <>
            <ul class="rows">
              {items.map((item) => (
                <Suggestion key={item.id} user={user} of={item} />
              ))}
            </ul>
            <More of={list} />
            {folder && items.every(({ editable }) => !editable) && (
              <p class="faint small">
                <Advice>
                  {t('To accept one here, first run `nightloom vaults allow-edits {folder}`.', {
                    folder: JSON.stringify(folder),
                  })}
                </Advice>
              </p>
            )}
          </>
        )}
      </Await>
    </Section>
  );
}
