import { useEffect } from 'preact/hooks';
import { api } from '../api.ts';
import { useLoad, usePages } from '../load.ts';
import { Advice, Await, More, Section } from '../parts/controls.tsx';
import { Library } from '../parts/library.tsx';
import { Welcome } from '../parts/welcome.tsx';
import { amend, href, noteHref, place } from '../place.ts';
import type { Reader } from '../reader.ts';
import { t, titleOf } from '../words.ts';
import { Answer } from './answer.tsx';
import { Note } from './note.tsx';

interface Found {
  items: { key: string; title: string | null; snippet?: string }[];
  next: string | null;
  notice?: string | null;
  read_as?: string | null;
}

/** A message cites by a wikilink, which can mean more than one key. */
function Cited({ user, name, quote }: { user: string; name: string; quote: string | undefined }) {
  const found = useLoad(
    (signal) => api.get('/v1/users/{user}/citation', { params: { user }, query: { name }, signal }),
    [user, name],
  );
  useEffect(() => {
    if (found.data?.others.length === 0) amend({ cited: undefined, key: found.data.key });
  }, [found.data]);
  return (
    <Await of={found}>
      {({ key, others }) =>
        others.length > 0 && (
          <Section title={t('Several notes have this name')}>
            {[key, ...others].map((each) => (
              <p key={each}>
                <a href={noteHref(each, { quote })}>{each}</a>
              </p>
            ))}
          </Section>
        )
      }
    </Await>
  );
}

export function Notes(reader: Reader) {
  const { user, overview } = reader;
  const { q, key, cited, quote, part, line } = place.use().query;
  const list = usePages(
    'notes',
    (cursor, signal): Promise<Found> =>
      q
        ? api.get('/v1/users/{user}/search', { params: { user }, query: { q, cursor, limit: 20 }, signal })
        : api.get('/v1/users/{user}/notes', { params: { user }, query: { cursor, limit: 50 }, signal }),
    [user, q],
  );
  if (overview.notes === 0 && !key && !q) return <Welcome user={user} />;
  const shelf = (
    <>
      <p class="caption">
        <span class="faint">{q ? t('Best matches') : t('{n} {note|notes}', { n: overview.notes })}</span>
        {q ? <a href={href('notes')}>{t('All notes')}</a> : <a href={href('findings')}>{t('All findings')}</a>}
      </p>
      <div class="results">
        <Await of={list}>
          {({ items, notice, read_as }) => (
            <>
              {read_as && <p class="faint small">{read_as}</p>}
              {items.length === 0 && <p class="faint">{t('No note matches. Try fewer words.')}</p>}
              <ul>
                {items.map((note) => (
                  <li key={note.key}>
                    <a
                      href={noteHref(note.key, { quote: note.snippet })}
                      aria-current={note.key === key ? 'true' : undefined}
                    >
                      <b>{titleOf(note)}</b>
                      <span class={note.snippet ? 'snippet' : 'path'}>{note.snippet || note.key}</span>
                    </a>
                  </li>
                ))}
              </ul>
              {notice && (
                <p class="faint small">
                  <Advice>{notice}</Advice>
                </p>
              )}
            </>
          )}
        </Await>
        <More of={list} />
      </div>
    </>
  );
  function desk() {
    if (cited) return <Cited user={user} name={cited} quote={quote} />;
    if (key) return <Note key={key} user={user} noteKey={key} spot={{ quote, part, line }} />;
    return q ? (
      <Answer {...reader} question={q} />
    ) : (
      <p class="faint hint">{t('Choose a note, or press / to search.')}</p>
    );
  }
  return (
    <Library open={Boolean(key || cited)} back={{ to: href('notes', { q }), name: q ?? t('Notes') }} shelf={shelf}>
      {desk()}
    </Library>
  );
}
