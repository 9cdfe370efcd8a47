import { api } from '../api.ts';
import { usePages } from '../load.ts';
import { Await, More, Section, When } from '../parts/controls.tsx';
import { Markdown } from '../parts/markdown.tsx';
import { Welcome } from '../parts/welcome.tsx';
import { href } from '../place.ts';
import type { Reader } from '../reader.ts';
import { formatDate, t, withWeeksAsDates } from '../words.ts';
import { Attention } from './attention.tsx';
import { Calendar } from './calendar.tsx';
import { Digest, statementOf, useDigest } from './digests.tsx';
import { Disagreement, Dismissal } from './findings.tsx';
import { Overnight } from './overnight.tsx';
import { Suggestions } from './suggestions.tsx';
import { Summary } from './summary.tsx';
import { Todos } from './todos.tsx';

function Contradictions({ user }: Reader) {
  const list = usePages(
    'contradictions',
    (cursor, signal) =>
      api.get('/v1/users/{user}/lint', {
        params: { user },
        query: { rule: 'contradiction', limit: 3, cursor },
        signal,
      }),
    [user],
  );
  if (!list.data?.items.length) return null;
  return (
    <Section title={t('Contradictions')}>
      <ul class="rows">
        {list.data.items.map((finding) => (
          <li key={finding.id}>
            <Disagreement of={finding} />
            <Dismissal user={user} finding={finding} />
          </li>
        ))}
      </ul>
      <More of={list} />
    </Section>
  );
}

const headingOf = (text: string) => withWeeksAsDates(text.replace(/^# |\n.*/gs, ''));

function Inbox({ user }: Reader) {
  const inbox = usePages(
    'inbox',
    (cursor, signal) =>
      api.get('/v1/users/{user}/notifications', { params: { user }, query: { limit: 3, cursor }, signal }),
    [user],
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
                  <summary>{headingOf(text)}</summary>
                  <Markdown
                    text={text.replace(/^.*/, '')}
                    resolve={({ target, paragraph }) => href('notes', { cited: target, quote: statementOf(paragraph) })}
                  />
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
              <Summary {...reader} />
            </div>
            <Digest of={digest} />
            <Contradictions {...reader} />
            <Overnight user={user} />
            <Suggestions user={user} folder={overview.vaults[0]?.folder} />
          </>
        )}
      </div>
      <aside>
        <Attention {...reader} />
        <Todos user={user} />
        <Calendar user={user} shown={digest.data} />
        <Inbox {...reader} />
      </aside>
    </div>
  );
}
