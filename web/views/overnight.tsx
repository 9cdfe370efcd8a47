import type { ComponentChildren } from 'preact';
import { type Deed, deed } from '../actions.ts';
import { api, type Input, type Item } from '../api.ts';
import { type Pages, usePages } from '../load.ts';
import { Action, Await, More, Section } from '../parts/controls.tsx';
import { Quote, withoutMarkup } from '../parts/quote.tsx';
import { amend, noteHref, place } from '../place.ts';
import { dateOf, number, type Phrase, t, titleOf } from '../words.ts';

type Kind = Input<'get', '/v1/users/{user}/actions'>['query']['kind'];
type Done = Item<'/v1/users/{user}/actions'>;

const NAMES: Record<Kind, Phrase> = { tagged: 'Tagged', titled: 'Titled', merged: 'Merged', fetched: 'Fetched' };
const PERIODS = [1, 7, 30];

const hashed = (tags: string[]) => tags.map((tag) => `#${tag}`).join('  ');

export async function removeTags(user: string, note: Pick<Done, 'key' | 'title'>, tags: string[]): Promise<Deed> {
  const each = tags.map((tag) => ({ params: { user, key: note.key, tag } }));
  for (const one of each) await api.delete('/v1/users/{user}/notes/{key}/tags/{tag}', one);
  return deed(t('Took {what} off “{note}”.', { what: hashed(tags), note: titleOf(note) }), async () => {
    for (const one of each) await api.post('/v1/users/{user}/notes/{key}/tags/{tag}/restore', one);
  });
}

async function undo(kind: Kind, user: string, done: Done): Promise<Deed> {
  const { key } = done;
  const [params, names] = [
    { user, key },
    { key, note: titleOf(done) },
  ];
  switch (kind) {
    case 'tagged':
      return removeTags(user, done, done.details);
    case 'titled':
      await api.delete('/v1/users/{user}/notes/{key}/title', { params });
      return deed(t('Took the title “{note}” off {key}.', names), async () => {
        await api.post('/v1/users/{user}/notes/{key}/title/restore', { params });
        return deed(t('{key} will be given a title again.', names));
      });
    case 'merged':
      await api.delete('/v1/users/{user}/duplicates/{key}', { params });
      return deed(t('{key} is no longer marked as a duplicate.', names), async () => {
        await api.delete('/v1/users/{user}/kept-notes/{key}', { params });
        return deed(t('{key} will be compared again.', names));
      });
    case 'fetched':
      await api.delete('/v1/users/{user}/notes/{key}', { params });
      return deed(t('Deleted “{note}”.', names));
  }
}

function Deeds({ user, kind, items }: { user: string; kind: Kind; items: Done[] }) {
  function detail({ key, details }: Done) {
    const [first = ''] = details;
    if (kind !== 'merged') return { tagged: hashed(details), titled: key, fetched: first }[kind];
    return (
      <>
        {t('a duplicate of')} <a href={noteHref(first)}>{first}</a>
      </>
    );
  }
  return items.map((done) => (
    <li key={done.key}>
      <a href={noteHref(done.key)}>{titleOf(done)}</a>
      <span class="faint">{detail(done)}</span>
      <Action
        run={() => undo(kind, user, done)}
        about={titleOf(done)}
        sure={
          kind === 'fetched' ? t('Delete “{note}”? This cannot be taken back.', { note: titleOf(done) }) : undefined
        }
      >
        {t('Undo')}
      </Action>
    </li>
  ));
}

function Replaced({ user, of }: { user: string; of: Item<'/v1/users/{user}/replacements'> }) {
  const [params, what] = [{ user, id: of.id }, withoutMarkup(of.quote)];
  async function keep() {
    await api.post('/v1/users/{user}/replacements/{id}/undo', { params });
    return deed(t('“{what}” still holds.', { what }), () =>
      api.post('/v1/users/{user}/replacements/{id}/restore', { params }),
    );
  }
  return (
    <li>
      <Quote of={of} ended />
      <Quote of={of.by}>
        <span>{dateOf(of.valid_to)}</span>
      </Quote>
      <Action run={keep} about={what}>
        {t('Undo')}
      </Action>
    </li>
  );
}

function Accepted({ user, of: { id, note, inserted } }: { user: string; of: Item<'/v1/users/{user}/edits'> }) {
  const names = { note: titleOf({ key: note }), what: inserted.trim() };
  const revert = () =>
    api
      .post('/v1/users/{user}/edits/{id}/undo', { params: { user, id } })
      .then(() => deed(t('Took {what} off “{note}”.', names)));
  return (
    <li>
      <a href={noteHref(note, { quote: inserted })}>{names.note}</a>
      <span class="faint">{names.what.replace(/\s+/g, ' ')}</span>
      <Action run={revert} about={names.note}>
        {t('Undo')}
      </Action>
    </li>
  );
}

type List = Pages<{ items: unknown[]; next: string | null; total?: number }>;

function Group({
  kind,
  name,
  list,
  children,
}: {
  kind: string;
  name: Phrase;
  list: List;
  children: ComponentChildren;
}) {
  if (!list.error && !list.data?.items.length) return null;
  return (
    <div class={`deeds ${kind}`}>
      <h3>
        {t(name)} <span class="count">{list.data?.total ? number(list.data.total) : ''}</span>
      </h3>
      <div>
        <Await of={list}>{() => <ul>{children}</ul>}</Await>
        <More of={list} />
      </div>
    </div>
  );
}

export function Overnight({ user }: { user: string }) {
  const asked = Number(place.use().query.days);
  const days = PERIODS.includes(asked) ? asked : 1;
  const paging = (cursor: string | undefined) => ({
    since: new Date(Date.now() - days * 86_400_000).toISOString(),
    cursor,
    limit: cursor ? 50 : 5,
  });
  const params = { user };
  const useDeeds = (kind: Kind) => ({
    kind,
    list: usePages(
      kind,
      (cursor, signal) => api.get('/v1/users/{user}/actions', { params, query: { kind, ...paging(cursor) }, signal }),
      [user, days],
    ),
  });
  const groups = [useDeeds('tagged'), useDeeds('titled'), useDeeds('merged'), useDeeds('fetched')];
  const replaced = usePages(
    'replaced',
    (cursor, signal) => api.get('/v1/users/{user}/replacements', { params, query: paging(cursor), signal }),
    [user, days],
  );
  const accepted = usePages(
    'accepted',
    async (cursor, signal) => {
      const { since, ...query } = paging(cursor);
      const { items, next } = await api.get('/v1/users/{user}/edits', { params, query, signal });
      const recent = items.filter(({ created_at }) => created_at >= since);
      return { items: recent, next: recent.length < items.length ? null : next };
    },
    [user, days],
  );
  const span = (
    <select aria-label={t('Period')} value={days} onChange={(event) => amend({ days: event.currentTarget.value })}>
      {PERIODS.map((n) => (
        <option key={n} value={n}>
          {n === 1 ? t('Last 24 hours') : t('Last {n} days', { n })}
        </option>
      ))}
    </select>
  );
  return (
    <Section title={t('Overnight')} aside={span}>
      {[replaced, accepted, ...groups.map(({ list }) => list)].every(({ data }) => data?.items.length === 0) && (
        <p class="faint">{t('No fact has changed, and no note was tagged, titled, merged or fetched.')}</p>
      )}
      <Group kind="replaced" name="Changed facts" list={replaced}>
        {replaced.data?.items.map((item) => (
          <Replaced key={item.id} user={user} of={item} />
        ))}
      </Group>
      {groups.map(({ kind, list }) => (
        <Group key={kind} kind={kind} name={NAMES[kind]} list={list}>
          <Deeds user={user} kind={kind} items={list.data?.items ?? []} />
        </Group>
      ))}
      <Group kind="accepted" name="Accepted" list={accepted}>
        {accepted.data?.items.map((item) => (
          <Accepted key={item.id} user={user} of={item} />
        ))}
      </Group>
    </Section>
  );
}
