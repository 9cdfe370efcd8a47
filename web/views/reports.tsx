import { api } from '../api.ts';
import { usePages } from '../load.ts';
import { Await, More, Section } from '../parts/controls.tsx';
import { Markdown } from '../parts/markdown.tsx';
import { periodText, t } from '../words.ts';

export function Reports() {
  const list = usePages(
    'reports',
    (cursor, signal) => api.get('/v1/reports', { query: { cursor, limit: 7 }, signal }),
    [],
  );
  return (
    <Section title={t('Daily reports')}>
      <Await of={list}>
        {({ items }) => (
          <>
            {items.length === 0 && <p class="faint">{t('The first is written after midnight.')}</p>}
            {items.map(({ date, body, content }) => (
              <details key={date} class="report">
                <summary>
                  {periodText(date)}{' '}
                  <span class="faint">{t('{notes_added} added, {notes_changed} changed', content)}</span>
                </summary>
                <Markdown text={body} title />
              </details>
            ))}
          </>
        )}
      </Await>
      <More of={list} />
    </Section>
  );
}
