import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { askPrompt } from '../../features/ask/prompt.ts';
import { plainText } from '../../platform/markdown/plain-text.ts';
import { shortHash } from '../../platform/system/private-files.ts';
import { columns } from '../../platform/system/terminal.ts';
import { fold } from '../../platform/text/fold.ts';
import { type Searching, startSearching } from '../bench/searching.ts';
import type { AskAll } from './answers.ts';
import { drawn } from './sampling.ts';
import { shareOfEach, shareText } from './shares.ts';

const SETS = ['xquad-en', 'xquad-zh', 'xquad-zh-asks-en'];
/** So many English questions go to the chat model, with an answer and without. */
const WRITTEN = { answerable: 32, unanswerable: 8 };

const holds = (text: string, answer: string) => fold(text).includes(fold(answer));

/** Few questions have no answer, so `every` thins out only the others. */
async function askSet(service: Searching, { data, every }: { data: string; every: number }, name: string) {
  const asked = [];
  for (const { notes, questions } of JSON.parse(readFileSync(join(data, 'recall', `${name}.json`), 'utf8'))) {
    const user = shortHash(JSON.stringify(notes));
    await service.store(user, notes);
    for (const { question, answer } of questions.filter(
      (each, at) => at % (each.answer === null ? Math.ceil(every / 4) : every) === 0,
    )) {
      const { citations, notice } = await service.http(`users/${user}/ask`, 'POST', { question, quotes_only: true });
      if (notice) throw new Error(`The answer was not whole: ${notice}`);
      asked.push({ question, answer, quotes: citations.map(({ quote }) => plainText(quote).replace(/\s+/g, ' ')) });
    }
  }
  return {
    answerable: asked.filter(({ answer }) => answer !== null),
    unanswerable: asked.filter(({ answer }) => answer === null),
  };
}

/** The model reads the quotes as it does in the product, and its answers are kept between runs. */
async function scoreWriting(asked: Awaited<ReturnType<typeof askSet>>, askAll: AskAll) {
  const sample = Object.entries(WRITTEN).flatMap(([kind, size]) =>
    drawn<any>(asked[kind], { half: 'report', seed: 1 }).slice(0, size),
  );
  const quoted = sample.filter(({ quotes }) => quotes.length > 0);
  const outcomes = await askAll(
    askPrompt,
    quoted.map(({ question, quotes }) => ({ question, quotes })),
  );
  const written = quoted
    .map(({ answer }, at) => ({ answer, text: outcomes[at].result?.statements.map(({ text }) => text).join(' ') }))
    .filter(({ text }) => text);
  return {
    questions: sample.length,
    without_quotes: sample.length - quoted.length,
    declined: outcomes.filter(({ result }) => result?.declined).length,
    written: written.length,
    holds_the_answer: shareOfEach(written.map(({ answer, text }) => answer !== null && holds(text, answer))),
  };
}

export async function scoreAsk(plan: { data: string; every: number; sets: string[] }, askAll?: AskAll) {
  const service = await startSearching({ encoders: true });
  const quotes = [];
  let writing: Awaited<ReturnType<typeof scoreWriting>> | undefined;
  try {
    for (const set of SETS.filter((name) => plan.sets.includes(name))) {
      const asked = await askSet(service, plan, set);
      const within = (most: number) =>
        shareOfEach(
          asked.answerable.map(({ answer, quotes }) => quotes.slice(0, most).some((quote) => holds(quote, answer))),
        );
      const none = shareOfEach(asked.unanswerable.map(({ quotes }) => quotes.length === 0));
      quotes.push({ set, first_quote: within(1), any_quote: within(Infinity), null_where_none: none });
      if (askAll && set === SETS[0]) writing = await scoreWriting(asked, askAll);
    }
  } finally {
    await service.stop();
  }
  return { quotes, writing };
}

export function askTable({ quotes, writing }: Awaited<ReturnType<typeof scoreAsk>>): string[] {
  const rows = quotes.map(({ set, ...shares }) => [set, ...Object.values<any>(shares).map(shareText)]);
  const table = columns([['SET', 'ANSWER IN THE FIRST QUOTE', 'IN ANY', 'NULL WHERE THERE IS NONE'], ...rows]);
  if (!writing) return table;
  const { questions, without_quotes, declined, written, holds_the_answer } = writing;
  const counts = `Of ${questions} questions, ${without_quotes} had no quotes, the model declined ${declined}, and ${written} got its answer.`;
  return [...table, `${counts} Those hold the labelled answer in ${shareText(holds_the_answer)}.`];
}
