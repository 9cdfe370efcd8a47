import { api } from '../api.ts';
import { useLoad } from '../load.ts';
import { Advice, Await, Section } from '../parts/controls.tsx';
import { Quote } from '../parts/quote.tsx';
import { amend, entityHref, place } from '../place.ts';
import type { Reader } from '../reader.ts';
import { t } from '../words.ts';

/** The quotes come at once. The model writes from them for a question, or on request. */
export function Answer({ user, overview, question }: Reader & { question: string }) {
  const params = { user };
  const ask = (quotes_only: boolean, signal: AbortSignal) =>
    api.post('/v1/users/{user}/ask', { params, body: { question, quotes_only }, signal });
  const quotes = useLoad((signal) => ask(true, signal), [user, question], { follows: overview.version });
  const cited = quotes.data?.citations ?? [];
  const canWrite = overview.model.state === 'ready' && cited.length > 0;
  const writes = (place.use().query.write || /[?？]$/.test(question)) && canWrite;
  const written = useLoad(async (signal) => (writes ? ask(false, signal) : null), [user, question, writes, cited], {
    follows: '',
  });
  const entities = useLoad(
    (signal) => api.get('/v1/users/{user}/entities', { params, query: { q: question, limit: 8 }, signal }),
    [user, question],
  );
  const write = canWrite && !writes && (
    <button type="button" class="plain" onClick={() => amend({ write: 'yes' })}>
      {t('Write an answer')}
    </button>
  );
  return (
    <div class="answer">
      <h1>{question}</h1>
      <Section title={t('From the notes')} aside={write}>
        <Await of={{ data: written.data ?? quotes.data, error: written.error ?? quotes.error }}>
          {({ answer, citations, written_by, notice }) => (
            <div aria-live="polite">
              {writes && !written.data && !written.error && (
                <p class="faint">{t('The model is writing an answer from these quotes…')}</p>
              )}
              {answer === null && <p class="said">{t('The notes do not say.')}</p>}
              {written_by === 'model' && <p class="said">{answer}</p>}
              {citations.map((citation) => (
                <Quote key={`${citation.note} ${citation.quote}`} of={citation} />
              ))}
              <p class="faint small">
                {written_by === 'model' && t('Written by the model, and checked against these quotes.')}{' '}
                <Advice>{notice ?? ''}</Advice>
              </p>
            </div>
          )}
        </Await>
      </Section>
      {Boolean(entities.data?.items.length) && (
        <Section title={t('Entities')}>
          <p class="choices">
            {entities.data?.items.map(({ id, name }) => (
              <a key={id} href={entityHref(id)}>
                {name}
              </a>
            ))}
          </p>
        </Section>
      )}
    </div>
  );
}
