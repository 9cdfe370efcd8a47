import { deed } from '../actions.ts';
import { api, type Item } from '../api.ts';
import { useLoad, usePages } from '../load.ts';
import { Action, Await, More, Section } from '../parts/controls.tsx';
import { Quote } from '../parts/quote.tsx';
import { amend, href, noteHref, place } from '../place.ts';
import type { Reader } from '../reader.ts';
import { number, type Phrase, t, withWeeksAsDates } from '../words.ts';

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

const targetOf = ({ rule, target }: Finding) => (rule === 'stale' ? withWeeksAsDates(target ?? '') : target);

export function Dismissal({
  user,
  finding: { id, rule, dismissed, note, target },
}: {
  user: string;
  finding: Finding;
}) {
  const what = [t(RULE_NAMES[rule]), target, note].filter(Boolean).join(' · ');
  const dismiss = (on: boolean) =>
    (on ? api.put : api.delete)('/v1/users/{user}/lint/{id}/dismissal', { params: { user, id } });
  return (
    <Toggle
      dismissed={dismissed}
      dismiss={dismiss}
      what={what}
      about={target ?? note}
      label={dismissed ? 'Restore' : 'Dismiss'}
    />
  );
}

function RuleDismissal({ user, rule, dismissed }: { user: string; rule: Finding['rule']; dismissed: boolean }) {
  const what = t(RULE_NAMES[rule]);
  const dismiss = (on: boolean) =>
    (on ? api.put : api.delete)('/v1/users/{user}/lint/rules/{rule}/dismissal', { params: { user, rule } });
  return (
    <Toggle
      dismissed={dismissed}
      dismiss={dismiss}
      what={what}
      about={what}
      label={dismissed ? 'Restore this rule' : 'Dismiss this rule'}
    />
  );
}

interface ToggleProps {
  dismissed: boolean;
  dismiss(on: boolean): Promise<unknown>;
  what: string;
  about: string;
  label: Phrase;
}

function Toggle({ dismissed, dismiss, what, about, label }: ToggleProps) {
  const said = t(dismissed ? 'Restored “{what}”.' : 'Dismissed “{what}”.', { what });
  return (
    <Action run={() => dismiss(!dismissed).then(() => deed(said, () => dismiss(dismissed)))} about={about}>
      {t(label)}
    </Action>
  );
}

/** Both sides of a contradiction. */
export function Disagreement({ of: { note, target, quotes = [] } }: { of: Finding }) {
  return (
    <div class="sides">
      {quotes.map((quote, side) => (
        <Quote key={side} of={{ note: side ? target : note, quote }} />
      ))}
    </div>
  );
}

export function Findings({ user }: Reader) {
  const { query } = place.use();
  const rule = (Object.keys(RULE_NAMES) as Finding['rule'][]).find((each) => each === query.rule);
  const dismissed = Boolean(query.dismissed);
  const params = { user };
  const rules = useLoad((signal) => api.get('/v1/users/{user}/lint/rules', { params, signal }), [user]);
  const list = usePages(
    'findings',
    (cursor, signal) => api.get('/v1/users/{user}/lint', { params, query: { rule, dismissed, cursor }, signal }),
    [user, rule, dismissed],
  );
  const chosen = rules.data?.items.find((each) => each.rule === rule);
  const wholeRule = chosen && <RuleDismissal user={user} {...chosen} />;
  const isOff = (finding: Finding) => rules.data?.items.some((each) => each.rule === finding.rule && each.dismissed);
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
                  <div>
                    <span class="faint">{t(RULE_NAMES[finding.rule])}</span>{' '}
                    {finding.quotes ? <Disagreement of={finding} /> : targetOf(finding)}
                  </div>
                  {isOff(finding) ? (
                    <RuleDismissal user={user} rule={finding.rule} dismissed />
                  ) : (
                    <Dismissal user={user} finding={finding} />
                  )}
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
