import { api, usePages } from '../api.ts';
import { Action, Await, More, Section, When } from '../parts/controls.tsx';
import { Markdown } from '../parts/markdown.tsx';
import { Welcome } from '../parts/welcome.tsx';
import { href } from '../place.ts';
import type { Reader } from '../reader.ts';
import { formatDate, moment, t } from '../words.ts';
import { Attention } from './attention.tsx';
import { Calendar } from './calendar.tsx';
import { Digest, dayText, useDigest } from './digests.tsx';
import { Overnight } from './overnight.tsx';

const everyMs = 60_000;

function Reminders({ user }: Reader) {
  const todos = usePages(
    (cursor, signal) =>
      api.get('/v1/users/{user}/todos', { params: { user }, query: { status: 'open', limit: 6, cursor }, signal }),
    [user],
    { everyMs },
  );
  const finish = (id: number) =>
    api.patch('/v1/users/{user}/todos/{id}', { params: { user, id }, body: { done: true } });
  return (
    <Section title={t('Reminders')}>
      <Await of={todos}>
        {({ items }) => (
          <ul class="rows">
            {items.length === 0 && <li class="faint">{t('None to come.')}</li>}
            {items.map(({ id, content, due_at, due_day }) => (
              <li key={id}>
                <div>
                  {content}
                  {due_at && (
                    <p class={Date.parse(due_at) < Date.now() ? 'bad' : 'faint'}>
                      {due_day ? dayText(due_day, { month: 'short', day: 'numeric' }) : moment(due_at)}
                    </p>
                  )}
                </div>
                <Action run={() => finish(id)} about={content}>
                  {t('Done')}
                </Action>
              </li>
            ))}
          </ul>
        )}
      </Await>
      <More of={todos} />
    </Section>
  );
}

function Inbox({ user }: Reader) {
  const inbox = usePages(
    (cursor, signal) =>
      api.get('/v1/users/{user}/notifications', { params: { user }, query: { limit: 3, cursor }, signal }),
    [user],
    { everyMs },
  );
  if (inbox.data?.items.length === 0) return null;
  return (
    <Section title={t('Inbox')}>
      <Await of={inbox}>
        {({ items }) => (
          <ul class="rows">
            {items.map(({ id, text, level, created_at }) => (
              <li key={id}>
                <details class={`message ${level === 'info' ? '' : 'bad'}`}>
                  <summary>{text.split('\n', 1)[0]?.replace(/^# /, '')}</summary>
                  <Markdown text={text.replace(/^.*/, '')} resolve={(cited) => href('notes', { cited })} />
                </details>
                <When at={created_at} />
              </li>
            ))}
          </ul>
        )}
      </Await>
      <More of={inbox} />
    </Section>
  );
}

export function Morning(reader: Reader) {
  const { user, overview } = reader;
  const digest = useDigest(user);
  return (
    <div class="columns">
      <div>
        {overview.notes === 0 ? (
          <Welcome user={user} />
        ) : (
          <>
            <div class="headline">
              <h1>{formatDate(new Date(), { weekday: 'long', month: 'long', day: 'numeric' })}</h1>
              <span class="faint">{t('{n} {note|notes}', { n: overview.notes })}</span>
            </div>
            <Digest of={digest} />
            <Overnight user={user} />
          </>
        )}
      </div>
      <aside>
        <Attention {...reader} />
        <Reminders {...reader} />
        <Calendar user={user} shown={digest.data} />
        <Inbox {...reader} />
      </aside>
    </div>
  );
}
