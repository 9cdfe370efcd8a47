import { api } from '../api.ts';
import { useLoad } from '../load.ts';
import { Action, Advice, Await, Section } from '../parts/controls.tsx';
import { ModelAdvice } from '../parts/model.tsx';
import { href } from '../place.ts';
import type { Reader } from '../reader.ts';
import { t } from '../words.ts';
import { retried, SetAsideItem } from './set-aside.tsx';

export function Attention({ user, operator, overview }: Reader) {
  const params = { user };
  const loaded = useLoad(
    async (signal) => {
      const [aside, feeds, plugins, rules, health] = await Promise.all([
        api.get('/v1/users/{user}/set-aside', { params, query: { limit: 1000 }, signal }),
        api.get('/v1/users/{user}/feeds', { params, query: { failing: true }, signal }),
        api.get('/v1/users/{user}/plugins', { params, signal }),
        api.get('/v1/users/{user}/lint/rules', { params, signal }),
        operator ? api.get('/v1/health', { signal }) : undefined,
      ]);
      return {
        aside: aside.items,
        sources: [
          ...feeds.items.map(({ title, url, error }) => ({ name: title ?? url, error })),
          ...plugins.items
            .filter(({ enabled, error }) => enabled && error)
            .map(({ id, error }) => ({ name: id, error })),
        ],
        findings: rules.items.reduce((sum, { open, dismissed }) => sum + (dismissed ? 0 : open), 0),
        problems: health?.problems ?? [],
      };
    },
    [user],
  );
  const { model } = overview;
  const { aside = [], sources = [], findings = 0, problems = [] } = loaded.data ?? {};
  // What has a row of its own below, which a user without the operator's problems sees too.
  const hasOwnRow = (problem: (typeof problems)[number]) =>
    (problem.key === `model-away:${model.name}` && model.state !== 'ready') ||
    (problem.kind === 'vault-held' && problem.user === user) ||
    (problem.kind === 'items-set-aside' && aside.some(({ job }) => job === problem.job));
  const rows = [
    model.state !== 'ready' && (
      <li>
        <ModelAdvice model={model} operator={operator} />
      </li>
    ),
    ...problems
      .filter((problem) => !hasOwnRow(problem))
      .map(({ key, what, mend }) => (
        <li key={key}>
          <Advice>{`${what} ${mend}`}</Advice>
        </li>
      )),
    ...overview.vaults
      .filter(({ held, refused }) => held || refused)
      .map(({ folder, held, refused }) => (
        <li key={folder}>
          <Advice>
            {held ??
              t('{n} {file|files} in {folder} could not be read. `nightloom status` says why.', { n: refused, folder })}
          </Advice>
        </li>
      )),
    ...sources.map(({ name, error }) => (
      <li key={name}>
        <a href={href('settings')}>{name}</a>{' '}
        <span class="faint">
          <Advice>{error ?? ''}</Advice>
        </span>
      </li>
    )),
    aside.length > 0 && (
      <li>
        {t('{n} {item|items} set aside.', { n: aside.length })}{' '}
        <Action run={() => api.post('/v1/users/{user}/set-aside/retry', { params }).then(() => retried(aside, model))}>
          {t('Retry')}
        </Action>
        {aside.slice(0, 2).map((item) => (
          <SetAsideItem key={item.id} of={{ ...item, user: null }} />
        ))}
      </li>
    ),
    findings > 0 && (
      <li class="mild">
        <a href={href('findings')}>{t('{n} lint {finding|findings}', { n: findings })}</a>
      </li>
    ),
  ].filter(Boolean);
  return (
    <Section title={t('Needs attention')}>
      {rows.length > 0 && <ul class="attention">{rows}</ul>}
      <Await of={loaded}>{() => rows.length === 0 && <p class="faint">{t('Nothing does.')}</p>}</Await>
    </Section>
  );
}
