import type { Services } from '../../activities/services.ts';
import { rerankerReads } from '../../models/encoders/languages.ts';
import { ModelUnavailable } from '../../models/errors.ts';
import { isChinese, isUnspaced } from '../../platform/text/words.ts';
import { ENCODER_QUERY_LIMIT_MS } from '../../workflows/rules/time-limits.ts';

/** The best way that there is to tell how well a text fits a question. */
export interface Judge {
  /** From 0 to 1 for each text. */
  fit(texts: string[]): Promise<number[]>;
  /** What a fit counts for beside the question's words, in choosing a sentence. */
  weight: number;
  /** Whether the notes answer at all, by the best sentence's fit and the share of the question that its passage holds. */
  suffices(fit: number, coverage: number): boolean;
}

// The numbers were fitted to questions with and without an answer, and rounded. See `npm run eval -- --only ask`.

/** A question's pairs of characters straddle its words, so fewer of them are ever found. */
const UNSPACED_COVERAGE = 1.7;

/** Each is tried in turn while one is away. The last needs no model. */
export function judgesFor(
  { encoders, clock, settings }: Services,
  question: string,
  found: string,
  signal: AbortSignal,
): Judge[] {
  const late = () => new ModelUnavailable('model_overloaded', 'The built-in encoders gave no answer in time.');
  const inTime = <T>(work: (limited: AbortSignal) => Promise<T>) =>
    clock.within(2 * ENCODER_QUERY_LIMIT_MS, late, signal, work);
  const scale = isUnspaced(question) ? UNSPACED_COVERAGE : 1;
  const isTranslated = isChinese(question) !== isChinese(found);

  const reranker: Judge = {
    async fit(texts) {
      const logits = await inTime((limited) => encoders.rerank(question, texts, { signal: limited }));
      return logits.map((logit) => (logit + 10) / 20);
    },
    weight: 8,
    suffices: (fit, coverage) => 1.5 * coverage + 2 * fit > 1.3,
  };
  const embedder: Judge = {
    async fit(texts) {
      const [asked, ...vectors] = await inTime((limited) =>
        encoders.embed([question, ...texts], { signal: limited, urgent: true }),
      );
      return vectors.map((vector) => vector.reduce((sum, part, at) => sum + part * (asked?.[at] ?? 0), 0));
    },
    weight: isTranslated ? 13 : 6,
    suffices: (fit, coverage) => scale * coverage + fit / 2 > 0.6 || fit > (isTranslated ? 0.52 : 0.75),
  };
  const words: Judge = {
    fit: async (texts) => texts.map(() => 0),
    weight: 0,
    suffices: (_, coverage) => scale * coverage > 0.35,
  };
  if (!settings.encoders) return [words];
  return [...(rerankerReads(question) && rerankerReads(found) ? [reranker] : []), embedder, words];
}
