import { api } from '../api.ts';
import { useLoad } from '../load.ts';
import { Await } from '../parts/controls.tsx';
import { href } from '../place.ts';
import type { Reader } from '../reader.ts';
import { t } from '../words.ts';

/** What was imported and built, and how far the reading has come. */
export function Summary({ user, overview: { notes, vaults, model } }: Reader) {
  const loaded = useLoad((signal) => api.get('/v1/users/{user}/summary', { params: { user }, signal }), [user]);
  return (
    <div class="summary">
      <Await of={loaded}>
        {({ links, tags, entities, reading: { done, left }, embedding }) => (
          <>
            <p class="choices">
              <a href={href('notes')}>{t('{n} {note|notes}', { n: notes })}</a>
              {links > 0 && <a href={href('graph')}>{t('{n} {link|links}', { n: links })}</a>}
              {entities > 0 && <a href={href('entities')}>{t('{n} {entity|entities}', { n: entities })}</a>}
              {tags > 0 && <span>{t('{n} {tag|tags}', { n: tags })}</span>}
              {vaults.map(({ folder }) => (
                <span key={folder} class="faint" title={folder}>
                  {t('from {folder}', { folder: folder.split('/').at(-1) || folder })}
                </span>
              ))}
            </p>
            {links + entities === 0 && (
              <p>
                <a href={href('graph')}>{t('The graph is empty until its first build.')}</a>
              </p>
            )}
            {left > 0 && (
              <p class="faint">
                {done === 0 && model.state !== 'ready'
                  ? t('{n} {passage|passages} to read once the model is there.', { n: left })
                  : t('The model has read {done} of {total} passages.', { done, total: done + left })}
                {done > 0 && <progress aria-hidden value={done} max={done + left} />}
              </p>
            )}
            {embedding && <p class="faint">{t('Search by meaning has not read every note yet.')}</p>}
          </>
        )}
      </Await>
    </div>
  );
}
