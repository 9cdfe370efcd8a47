import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Signal } from '../../features/search/ranking.ts';
import { shortHash } from '../../platform/system/private-files.ts';
import { columns } from '../../platform/system/terminal.ts';
import { toolsFolder } from '../../workers/servers/programs.ts';
import { startHindsight } from '../bench/peers/hindsight.ts';
import { percentile } from '../bench/rows.ts';
import { startSearching } from '../bench/searching.ts';
import { shareOfEach, shareText, sum } from './shares.ts';

export const RECALL_SETS = ['locomo', 'xquad-en', 'xquad-zh', 'xquad-zh-asks-en'];
const HITS = 10;

export interface RecallPlan {
  data: string;
  sets: string[];
  /** Every so manyth question is asked. */
  every: number;
  /** Each is left out in a run of its own. */
  without?: Signal[];
  hindsight?: boolean;
}

interface Question {
  user: string;
  question: string;
  evidence: string[];
}
type Search = (user: string, question: string) => Promise<string[]>;

/** A user is named after their notes, so that what an earlier run stored is used only for the same ones. */
function readSet({ data, every }: RecallPlan, name: string) {
  const users = JSON.parse(readFileSync(join(data, 'recall', `${name}.json`), 'utf8')).map((each) => ({
    ...each,
    user: shortHash(JSON.stringify(each.notes)),
  }));
  const questions: Question[] = users
    .flatMap(({ user, questions }) => questions.map((question) => ({ ...question, user })))
    .filter(({ answer, evidence }) => answer !== null && evidence.length > 0)
    .filter((_, at) => at % every === 0);
  return { name, users, questions };
}

/** One question at a time, after one that loads the models. */
export async function scoreSearch(questions: Question[], search: Search) {
  await search(questions[0].user, questions[0].question);
  const [recalls, firsts, times] = [[], [], []];
  for (const { user, question, evidence } of questions) {
    const askedAt = performance.now();
    const keys = (await search(user, question)).slice(0, HITS);
    times.push(performance.now() - askedAt);
    recalls.push(evidence.filter((key) => keys.includes(key)).length / evidence.length);
    firsts.push(evidence.includes(keys[0]));
  }
  return { recall: sum(recalls) / recalls.length, first_hit: shareOfEach(firsts), median_ms: percentile(times, 0.5) };
}

/** Nightloom is asked over HTTP. The two never run at once. Hindsight's stored notes stay in the tools cache. */
export async function evaluateRecall(plan: RecallPlan) {
  const sets = plan.sets.map((name) => readSet(plan, name));
  const rows: ({ set: string; search: string } & Awaited<ReturnType<typeof scoreSearch>>)[] = [];
  async function measure(
    program: { store(user: string, notes: object[]): Promise<void>; stop(): Promise<unknown> },
    searches: [string, Search][],
  ) {
    try {
      for (const { name, users, questions } of sets) {
        for (const { user, notes } of users) await program.store(user, notes);
        for (const [label, search] of searches) {
          console.error(`Asking ${label} ${questions.length} questions of ${name}.`);
          rows.push({ set: name, search: label, ...(await scoreSearch(questions, search)) });
        }
      }
    } finally {
      await program.stop();
    }
  }

  const nightloom = await startSearching({ encoders: true });
  const searchWith =
    (more: { without?: Signal }): Search =>
    async (user, q) => {
      const { items, notice } = await nightloom.search(user, { q, limit: `${HITS}`, ...more });
      if (notice) throw new Error(`The search was not whole: ${notice}`);
      return items.map(({ key }) => key);
    };
  await measure(nightloom, [
    ['Nightloom', searchWith({})],
    ...(plan.without ?? []).map((without): [string, Search] => [
      `Nightloom without ${without}`,
      searchWith({ without }),
    ]),
  ]);
  if (plan.hindsight) {
    const hindsight = await startHindsight(join(toolsFolder(), 'eval-hindsight'));
    await measure(hindsight, [['Hindsight', hindsight.search]]);
  }
  return rows.sort((a, b) => plan.sets.indexOf(a.set) - plan.sets.indexOf(b.set));
}

export const recallTable = (rows: Awaited<ReturnType<typeof evaluateRecall>>) =>
  columns([
    ['SET', 'SEARCH', `RECALL AT ${HITS}`, 'FIRST HIT RIGHT', 'MEDIAN'],
    ...rows.map(({ set, search, recall, first_hit, median_ms }) => [
      ...[set, search, recall.toFixed(3)],
      ...[shareText(first_hit), `${Math.round(median_ms)} ms`],
    ]),
  ]);
