import { type Answer, api } from '../api.ts';
import { directed, kindName } from '../graph/details.tsx';
import { useLoad } from '../load.ts';
import { Await, Section } from '../parts/controls.tsx';
import { Title } from '../parts/library.tsx';
import { Quote, Source } from '../parts/quote.tsx';
import { Rows } from '../parts/rows.tsx';
import { entityHref, href, noteHref } from '../place.ts';
import { dateOf, t } from '../words.ts';
import { Corrections } from './entity-corrections.tsx';

type Fact = Answer<'get', '/v1/users/{user}/entities/{id}'>['facts'][number];

function Facts({ name, title, of }: { name: string; title: string; of: Fact[] }) {
  if (of.length === 0) return null;
  return (
    <Section title={title}>
      <Rows name={name} of={of} first={10} class="history">
        {({ evidence: [first, ...others], valid_from, valid_to, replaced_by }) => (
          <>
            <time dateTime={valid_from}>
              {dateOf(valid_from)}
              {valid_to && ` – ${dateOf(valid_to)}`}
            </time>
            <div>
              {first && (
                <Quote of={first} ended={valid_to !== null}>
                  {others.map((each, index) => (
                    <Source key={index} of={each} />
                  ))}
                </Quote>
              )}
              {replaced_by && <Quote of={replaced_by} />}
            </div>
          </>
        )}
      </Rows>
    </Section>
  );
}

export function Entity({ user, id }: { user: string; id: number }) {
  const loaded = useLoad(
    (signal) => api.get('/v1/users/{user}/entities/{id}', { params: { user, id }, signal }),
    [user, id],
  );
  return (
    <Await of={loaded}>
      {(entity) => (
        <div class="note">
          <article>
            <Title>{entity.name}</Title>
            <p class="facts">
              <span>{kindName(entity.kind)}</span>
              <span>{t('{n} {note|notes}', { n: entity.mentions })}</span>
              {entity.aliases.length > 0 && <span>{t('also {names}', { names: entity.aliases.join(', ') })}</span>}
              {entity.note && <a href={noteHref(entity.note)}>{t('Open the note')}</a>}
              {entity.hidden ? (
                <span class="warn">{t('Hidden')}</span>
              ) : (
                <a href={href('graph', { node: entity.node })}>{t('In the graph')}</a>
              )}
              {entity.in_doubt && <span class="warn">{t('It may be two of one name.')}</span>}
            </p>
            {entity.summary && (
              <Section title={t('Summary')} aside={<span class="faint">{t('Written by the model')}</span>}>
                {entity.summary.map(({ text, evidence: [first] }) => (
                  <p key={text} class="said">
                    {text} <small>{first && <Source of={first} />}</small>
                  </p>
                ))}
              </Section>
            )}
            {entity.facts.length === 0 && <p class="faint">{t('The notes name it, but say nothing of it.')}</p>}
            <Facts name="holds" title={t('What holds')} of={entity.facts.filter(({ valid_to }) => !valid_to)} />
            <Facts name="held" title={t('No longer holds')} of={entity.facts.filter(({ valid_to }) => valid_to)} />
          </article>
          <aside>
            <Corrections user={user} entity={entity} />
            {entity.related.length > 0 && (
              <Section title={t('Related')}>
                <Rows name="related" of={entity.related} first={12} class="names">
                  {({ id, name, relation, outgoing, valid_to }) => (
                    <>
                      <a href={entityHref(id)}>{name}</a>{' '}
                      <span class="faint">
                        {directed(relation, outgoing)} {valid_to && t('until {day}', { day: dateOf(valid_to) })}
                      </span>
                    </>
                  )}
                </Rows>
              </Section>
            )}
            <Section title={t('Notes')}>
              <Rows name="mentions" of={entity.notes} first={8} class="names">
                {(mention) => <Source of={mention} />}
              </Rows>
            </Section>
          </aside>
        </div>
      )}
    </Await>
  );
}
