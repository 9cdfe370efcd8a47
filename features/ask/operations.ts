import type { Services } from '../../activities/services.ts';
import { BadAnswer, ModelUnavailable } from '../../models/errors.ts';
import type { Citation } from '../../platform/db/notes.ts';
import { plainText } from '../../platform/markdown/plain-text.ts';
import { modelOf } from '../../platform/settings.ts';
import { formatDuration } from '../../workflows/rules/duration.ts';
import { findEvidence } from './evidence.ts';
import { askPrompt } from './prompt.ts';
import { stillQuotable } from './store.ts';

export interface Request {
  question: string;
  quotes_only?: boolean | undefined;
  project?: string | undefined;
}

export interface Caller {
  /** Aborts when the caller has left. */
  signal: AbortSignal;
  /** After this long, the quotes are the answer. */
  writingMs?: number;
  /** Hears the quotes before the model is asked. */
  onWriting?(quotes: Citation[]): void;
}

export interface Answer {
  answer: string | null;
  citations: Citation[];
  written_by: 'model' | 'quotes' | null;
  notice: string | null;
}

const oneLine = ({ quote }: Citation) => plainText(quote).replace(/\s+/g, ' ');

/** The call joins no queue, so it waits only for those that the model server has already been sent. */
function write({ gate, clock, settings }: Services, question: string, quotes: Citation[], caller: Caller) {
  const { writingMs = settings.modelQueueTimeoutMs } = caller;
  const asker = {
    job: askPrompt.name,
    model: modelOf(settings, askPrompt.name),
    refusesReasoning: false,
    retry: false,
    waitedMs: 0,
  };
  const late = () =>
    new ModelUnavailable('model_overloaded', `${asker.model} gave no answer within ${formatDuration(writingMs)}.`);
  return clock.within(writingMs, late, caller.signal, (signal) =>
    gate.ask({ ...asker, signal }, askPrompt, { question, quotes: quotes.map(oneLine) }),
  );
}

/** The chat model's answer, as far as the quotes bear it out, and otherwise the quotes themselves. */
export async function ask(services: Services, user: string, request: Request, caller: Caller): Promise<Answer> {
  const { question, project } = request;
  const { quotes, outdated, history, notices } = await findEvidence(services, user, question, project, caller.signal);
  const answered = (answer: string, citations: Citation[], by: Answer['written_by'], ...more: string[]): Answer => ({
    ...(citations.length > 0 ? { answer, written_by: by } : { answer: null, written_by: null }),
    citations,
    notice: [...more, ...notices].join(' ') || null,
  });
  const quoted = (some: Citation[], ...more: string[]) =>
    answered(some.map(({ quote }) => quote).join('\n'), some, 'quotes', ...more);
  if (history) {
    const then = "The answer is from the memory's history, and the citation is what it says now.";
    return answered(`${history}\nIt now says ${JSON.stringify(quotes[0]?.quote)}`, quotes.slice(0, 1), 'quotes', then);
  }
  const read = quotes.filter(({ quote }) => !outdated.has(quote));
  if (request.quotes_only || read.length === 0) return quoted(quotes);

  caller.onWriting?.(quotes);
  const written = await write(services, question, read, caller).catch((error) => {
    if (error instanceof ModelUnavailable || error instanceof BadAnswer) return error;
    throw error;
  });
  // A note may have gone, or become `index_only`, while the model wrote.
  const standing = await stillQuotable(services.db, user, quotes);
  const instead = 'The answer is the best quotes.';
  if (written instanceof Error) return quoted(standing, instead, written.message);
  if (standing.length < quotes.length) return quoted(standing, instead, 'A note changed while the model wrote.');
  if (written.declined) return quoted(quotes, instead, 'The model found no answer in them.');
  if (written.statements.length === 0) return quoted(quotes, instead, 'They do not bear out what the model wrote.');
  const cited = written.statements.flatMap((statement) => statement.quotes.flatMap((place) => read[place] ?? []));
  const citations = [...new Set([...cited, ...quotes.filter(({ quote }) => outdated.has(quote))])];
  return answered(written.statements.map(({ text }) => text).join(' '), citations, 'model');
}
