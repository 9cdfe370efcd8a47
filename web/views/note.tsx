import { targetName } from '../../platform/markdown/link-names.ts';
import { type Answer, api } from '../api.ts';
import { useLoad } from '../load.ts';
import { Action, Await, Section } from '../parts/controls.tsx';
import { Title } from '../parts/library.tsx';
import { Markdown, type Resolve } from '../parts/markdown.tsx';
import { Quote, withoutMarkup } from '../parts/quote.tsx';
import { Rows } from '../parts/rows.tsx';
import { entityHref, href, noteHref, type Spot } from '../place.ts';
import { dateOf, moment, t, titleOf } from '../words.ts';
import { Dismissal, RULE_NAMES } from './findings.tsx';
import { removeTags } from './overnight.tsx';
import { Suggestions } from './suggestions.tsx';

type Around = Answer<'get', '/v1/users/{user}/notes/{key}/surroundings'>;

/** The service keeps one spelling of each link, so the others are known by their name. */
function resolver(key: string, { links, broken }: Around): Resolve {
  const keys = (by: 'target' | 'name') => new Map(links.map((link) => [link[by], link.key]));
  const [spelled, named] = [keys('target'), keys('name')];
  return ({ target, part }) => {
    const name = targetName(target, key);
    const found = target === '' ? key : (spelled.get(target) ?? named.get(name));
    return found === undefined ? !broken.includes(name) : noteHref(found, { part });
  };
}

function Neighbours({ links, entities, node, own, drawn }: Around & { own: string; drawn: boolean }) {
  const notes = new Map(links.filter(({ key }) => key !== own).map((link) => [link.key, link]));
  const all = [
    ...[...notes.values()].map((note) => ({ to: noteHref(note.key), name: titleOf(note), kind: '' })),
    ...entities
      .filter(({ id }) => id !== node)
      .map(({ entity, label }) => ({ to: entityHref(entity), name: label, kind: t('Entity') })),
  ];
  return (
    <Section title={t('Neighbours')} aside={drawn && <a href={href('graph', { node })}>{t('In the graph')}</a>}>
      {all.length === 0 && <p class="faint">{t('None')}</p>}
      <Rows name="neighbours" of={all} first={12} class="names">
        {({ to, name, kind }) => (
          <>
            <a href={to}>{name}</a> <span class="faint">{kind}</span>
          </>
        )}
      </Rows>
    </Section>
  );
}

export function Note({ user, noteKey: key, spot }: { user: string; noteKey: string; spot: Spot }) {
  const params = { user, key };
  const loaded = useLoad(
    (signal) =>
      Promise.all([
        api.get('/v1/users/{user}/notes/{key}', { params, signal }),
        api.get('/v1/users/{user}/notes/{key}/surroundings', { params, signal }),
        api.get('/v1/users/{user}/lint', { params: { user }, query: { note: key, limit: 1000 }, signal }),
        api.get('/v1/users/{user}/notes/{key}/history', { params, signal }),
      ]),
    [user, key],
  );

  return (
    <Await of={loaded}>
      {([note, around, { items: findings }, { items: versions }]) => (
        <div class="note">
          <article>
            <Title>{titleOf(note)}</Title>
            <p class="facts">
              <span>{key}</span>
              <span>{moment(note.updated_at)}</span>
              {note.index_only && <span>{t('Search only')}</span>}
              {note.duplicate_of && (
                <span>
                  {t('a duplicate of')} <a href={noteHref(note.duplicate_of)}>{note.duplicate_of}</a>
                </span>
              )}
              {around.file && (
                <a href={`obsidian://open?path=${encodeURIComponent(around.file)}`}>{t('Open in Obsidian')}</a>
              )}
            </p>
            <Markdown text={note.body} title={titleOf(note)} resolve={resolver(key, around)} spot={spot} />
          </article>
          <aside>
            {note.replaced.length > 0 && (
              <Section title={t('No longer holds')}>
                <Rows name="replaced" of={note.replaced} first={3} class="rows">
                  {({ quote, by }) => (
                    <div>
                      <del>{withoutMarkup(quote)}</del>
                      <Quote of={by} />
                    </div>
                  )}
                </Rows>
              </Section>
            )}
            {note.tags.length > 0 && (
              <Section title={t('Tags')}>
                <ul class="names">
                  {note.tags.map(({ name, source }) => (
                    <li key={name}>
                      <a class="tag" href={href('notes', { q: `tag:${/\s/.test(name) ? `"${name}"` : name}` })}>
                        #{name}
                      </a>{' '}
                      {source === 'auto' && (
                        <Action run={() => removeTags(user, note, [name])} about={name}>
                          {t('Undo')}
                        </Action>
                      )}
                    </li>
                  ))}
                </ul>
              </Section>
            )}
            <Section title={t('Backlinks')}>
              {around.backlinks.length === 0 && <p class="faint">{t('None')}</p>}
              <Rows name="backlinks" of={around.backlinks} first={5} class="rows">
                {(link) => (
                  <div>
                    <a href={noteHref(link.key, { quote: link.quote })}>{titleOf(link)}</a>
                    <p class="snippet">{withoutMarkup(link.quote)}</p>
                  </div>
                )}
              </Rows>
            </Section>
            {findings.length > 0 && (
              <Section title={t('Findings')}>
                <Rows name="findings" of={findings} first={3} class="rows" id={({ id }) => id}>
                  {(finding) => (
                    <>
                      <div>
                        {t(RULE_NAMES[finding.rule])}
                        <p class="faint">{finding.target}</p>
                      </div>
                      <Dismissal user={user} finding={finding} />
                    </>
                  )}
                </Rows>
              </Section>
            )}
            <Suggestions user={user} note={key} />
            <Neighbours {...around} own={key} drawn={!note.index_only} />
            {versions.length > 0 && (
              <Section title={t('Earlier versions')}>
                <Rows name="versions" of={versions} first={3} class="rows">
                  {({ text, valid_from, valid_to }) => (
                    <div>
                      {text}
                      <p class="faint">
                        {dateOf(valid_from)} – {dateOf(valid_to)}
                      </p>
                    </div>
                  )}
                </Rows>
              </Section>
            )}
          </aside>
        </div>
      )}
    </Await>
  );
}
