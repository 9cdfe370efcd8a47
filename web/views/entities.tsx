import { deed } from '../actions.ts';
import { api, type Item } from '../api.ts';
import { usePages } from '../load.ts';
import { Action, Await, More, Section, When } from '../parts/controls.tsx';
import { Library } from '../parts/library.tsx';
import { Quote } from '../parts/quote.tsx';
import { amend, here, href, place } from '../place.ts';
import type { Reader } from '../reader.ts';
import { type Phrase, t } from '../words.ts';
import { Entity } from './entity.tsx';
import { corrected, undoCorrection } from './entity-corrections.tsx';

const ACTIONS: Record<Item<'/v1/users/{user}/entity-corrections'>['action'], Phrase> = {
  merge: 'Merged',
  split: 'Split',
  change: 'Changed',
  dismiss: 'Dismissed',
};

function Proposal({
  user,
  of: { id, entity, into, evidence },
}: {
  user: string;
  of: Item<'/v1/users/{user}/entity-proposals'>;
}) {
  const names = { name: entity.name, into: into?.name ?? '' };
  const question = t(into ? 'Is “{name}” the same as “{into}”?' : 'Is “{name}” two of one name?', names);
  const decide = (verb: 'accept' | 'dismiss', said: string) => async () =>
    corrected(user, said, await api.post(`/v1/users/{user}/entity-proposals/{id}/${verb}`, { params: { user, id } }));
  return (
    <li>
      <div>
        <a href={here({ id: String(entity.id) })}>{question}</a>
        {evidence.slice(0, 2).map((each, index) => (
          <Quote key={index} of={each} />
        ))}
      </div>
      <span class="verbs">
        <Action
          run={decide('accept', t(into ? 'Merged “{name}” into “{into}”.' : 'Split “{name}”.', names))}
          about={question}
        >
          {t(into ? 'Merge' : 'Split')}
        </Action>
        <Action run={decide('dismiss', t('Dismissed “{what}”.', { what: question }))} about={question}>
          {t('Dismiss')}
        </Action>
      </span>
    </li>
  );
}

function Upkeep({ user }: { user: string }) {
  const asked = (cursor: string | undefined, signal: AbortSignal) => ({
    params: { user },
    query: { cursor, limit: cursor ? 20 : 3 },
    signal,
  });
  const proposals = usePages('proposals', (...page) => api.get('/v1/users/{user}/entity-proposals', asked(...page)), [
    user,
  ]);
  const corrections = usePages(
    'corrections',
    (...page) => api.get('/v1/users/{user}/entity-corrections', asked(...page)),
    [user],
  );
  return (
    <div class="answer">
      <h1>{t('Who is who')}</h1>
      <Section title={t('To decide')}>
        <Await of={proposals}>
          {({ items }) => (
            <ul class="rows">
              {items.length === 0 && <li class="faint">{t('No name is in doubt.')}</li>}
              {items.map((item) => (
                <Proposal key={item.id} user={user} of={item} />
              ))}
            </ul>
          )}
        </Await>
        <More of={proposals} />
      </Section>
      {Boolean(corrections.data?.items.length) && (
        <Section title={t('Your corrections')}>
          <ul class="rows">
            {corrections.data?.items.map(({ id, action, entity, detail, created_at }) => (
              <li key={id}>
                <div>
                  {t(ACTIONS[action])} · {entity}
                  <p class="faint">
                    {detail} · <When at={created_at} />
                  </p>
                </div>
                <Action
                  run={() =>
                    undoCorrection(user, id).then(() => deed(t('Taken back: {what}', { what: `${entity}, ${detail}` })))
                  }
                  about={entity}
                  sure={t('Undo “{what}”? This cannot be taken back.', { what: `${entity}, ${detail}` })}
                >
                  {t('Undo')}
                </Action>
              </li>
            ))}
          </ul>
          <More of={corrections} />
        </Section>
      )}
    </div>
  );
}

export function Entities({ user }: Reader) {
  const { query } = place.use();
  const [id, hidden] = [Number(query.id), Boolean(query.hidden)];
  const list = usePages(
    'entities',
    (cursor, signal) =>
      api.get('/v1/users/{user}/entities', { params: { user }, query: { hidden, cursor, limit: 50 }, signal }),
    [user, hidden],
  );
  const kept = { hidden: query.hidden, 'more-entities': query['more-entities'] };
  const shelf = (
    <>
      <p class="caption">
        <span class="faint">{t('Most mentioned first')}</span>
        <label>
          <input type="checkbox" checked={hidden} onChange={() => amend({ hidden: hidden ? '' : 'yes' })} />
          {t('Hidden')}
        </label>
      </p>
      <div class="results">
        <Await of={list}>
          {({ items }) => (
            <>
              {items.length === 0 && (
                <p class="faint">{t(hidden ? 'None' : 'The graph is empty until its first build.')}</p>
              )}
              <ul>
                {items.map((each) => (
                  <li key={each.id}>
                    <a
                      href={href('entities', { ...kept, id: String(each.id) })}
                      aria-current={each.id === id ? 'true' : undefined}
                    >
                      <b>{each.name}</b>
                      <span class="path">
                        {[t('{n} {note|notes}', { n: each.mentions }), ...each.aliases].join(' · ')}
                      </span>
                    </a>
                  </li>
                ))}
              </ul>
            </>
          )}
        </Await>
        <More of={list} />
      </div>
    </>
  );
  return (
    <Library open={id > 0} back={{ to: href('entities', kept), name: t('Entities') }} shelf={shelf}>
      {id > 0 ? <Entity key={id} user={user} id={id} /> : <Upkeep user={user} />}
    </Library>
  );
}
