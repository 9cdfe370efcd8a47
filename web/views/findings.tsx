import { api, type Item, useLoad, usePages } from '../api.ts';
import { Action, Await, More, Section } from '../parts/controls.tsx';
import { amend, href, noteHref, place } from '../place.ts';
import type { Reader } from '../reader.ts';
import { number, type Phrase, t } from '../words.ts';

type Finding = Item<'/v1/users/{user}/lint'>;

export const RULE_NAMES: Record<Finding['rule'], Phrase> = {
  'broken-link': 'Broken link',
  'broken-heading': 'Broken heading',
  'ambiguous-link': 'Ambiguous link',
  'alias-link': 'Link to an alias, which Obsidian does not open',
  orphan: 'Orphan',
  empty: 'Empty note',
  'duplicate-title': 'Duplicate title',
  stale: 'Stale digest',
  contradiction: 'Contradiction',
};

export function Dismissal({ user, finding: { id, dismissed, note, target } }: { user: string; finding: Finding }) {
  const change = dismissed ? api.delete : api.put;
  return (
    <Action run={() => change('/v1/users/{user}/lint/{id}/dismissal', { params: { user, id } })} about={target ?? note}>
      {t(dismissed ? 'Restore' : 'Dismiss')}
    </Action>
  );
}

export function Findings({ user }: Reader) {
  const { query } = place.use();
  const rule = (Object.keys(RULE_NAMES) as Finding['rule'][]).find((each) => each === query.rule);
  const dismissed = Boolean(query.dismissed);
  const params = { user };
  const rules = useLoad((signal) => api.get('/v1/users/{user}/lint/rules', { params, signal }), [user]);
  const list = usePages(
    (cursor, signal) => api.get('/v1/users/{user}/lint', { params, query: { rule, dismissed, cursor }, signal }),
    [user, rule, dismissed],
  );
  const chosen = rules.data?.items.find((each) => each.rule === rule);
  const wholeRule = chosen && (
    <Action
      run={() =>
        (chosen.dismissed ? api.delete : api.put)('/v1/users/{user}/lint/rules/{rule}/dismissal', {
          params: { user, rule: chosen.rule },
        })
      }
    >
      {t(chosen.dismissed ? 'Restore this rule' : 'Dismiss this rule')}
    </Action>
  );
  return (
    <div class="findings">
      <nav aria-label={t('Rules')}>
        <h1>{t('Findings')}</h1>
        <a href={href('findings', { dismissed: query.dismissed })} aria-current={rule ? undefined : 'true'}>
          {t('All findings')}
        </a>
        {rules.data?.items.map((each) => (
          <a
            key={each.rule}
            href={href('findings', { rule: each.rule, dismissed: query.dismissed })}
            aria-current={each.rule === rule ? 'true' : undefined}
          >
            {t(RULE_NAMES[each.rule])} <span class="count">{each.dismissed ? t('off') : number(each.open)}</span>
          </a>
        ))}
        <label>
          <input type="checkbox" checked={dismissed} onChange={() => amend({ dismissed: dismissed ? '' : 'yes' })} />
          {t('Show the dismissed')}
        </label>
      </nav>
      <Section title={t(rule ? RULE_NAMES[rule] : 'All findings')} aside={wholeRule}>
        <Await of={list}>
          {({ items }) => (
            <ul class="rows">
              {items.length === 0 && <li class="faint">{t('None')}</li>}
              {items.map((finding, index) => (
                <li key={finding.id}>
                  {finding.note === items[index - 1]?.note ? (
                    <span />
                  ) : (
                    <a href={noteHref(finding.note)}>{finding.note}</a>
                  )}
                  <span>
                    <span class="faint">{t(RULE_NAMES[finding.rule])}</span> {finding.target}
                  </span>
                  <Dismissal user={user} finding={finding} />
                </li>
              ))}
            </ul>
          )}
        </Await>
        <More of={list} />
      </Section>
    </div>
  );
}
