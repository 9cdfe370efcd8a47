import { deed } from '../actions.ts';
import { api, type Item } from '../api.ts';
import { usePages } from '../load.ts';
import { Action, Advice, Await, More, Section } from '../parts/controls.tsx';
import type { Model } from '../parts/model.tsx';
import { href } from '../place.ts';
import { t } from '../words.ts';

type Aside = Item<'/v1/set-aside'>;

/** It promises no more than the service does: a pause or a missing model holds the retry up. */
export function retried(items: Aside[], model: Model, paused: string[] = []) {
  const jobs = [...new Set(items.map(({ job }) => job))];
  const held = jobs.filter((job) => paused.includes(job));
  return deed(
    [
      t('Asked {jobs} to try again. An item stays here until it succeeds.', { jobs: jobs.join(', ') }),
      held.length > 0 ? t('Nothing runs while {jobs} is paused.', { jobs: held.join(', ') }) : '',
      model.state === 'ready' ? '' : t('What needs the model waits for it.'),
    ].join(' '),
  );
}

export function SetAsideItem({ of: { job, user, note, item, error } }: { of: Aside }) {
  return (
    <div>
      {job} · {user && `${user} · `}
      {note ? <a href={href('notes', { ...(user && { user }), key: note })}>{note}</a> : item}
      <p class="faint">
        <Advice>{error}</Advice>
      </p>
    </div>
  );
}

export function SetAside({ model, paused }: { model: Model; paused: string[] }) {
  const list = usePages(
    'aside',
    (cursor, signal) => api.get('/v1/set-aside', { query: { cursor, limit: 10 }, signal }),
    [],
  );
  const items = list.data?.items ?? [];
  const retry = (one?: Aside) => () =>
    api.post('/v1/set-aside/retry', { query: { id: one?.id } }).then(() => retried(one ? [one] : items, model, paused));
  return (
    <Section title={t('Set aside')} aside={items.length > 0 && <Action run={retry()}>{t('Retry all')}</Action>}>
      <Await of={list}>
        {() => (
          <ul class="rows">
            {items.length === 0 && <li class="faint">{t('None')}</li>}
            {items.map((item) => (
              <li key={item.id}>
                <SetAsideItem of={item} />
                <Action run={retry(item)} about={item.note ?? item.item}>
                  {t('Retry')}
                </Action>
              </li>
            ))}
          </ul>
        )}
      </Await>
      <More of={list} />
    </Section>
  );
}
