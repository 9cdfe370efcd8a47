import { readFileSync } from 'node:fs';
import { reconcilePrompt } from '../../features/facts/prompt.ts';
import { packagePath } from '../../platform/package-root.ts';
import { columns, say } from '../../platform/system/terminal.ts';
import { type Script, type ScriptedOllama, startScriptedOllama } from '../../test/support/scripted-ollama.ts';
import { DAY } from '../../workflows/rules/duration.ts';
import { type Searching, startSearching } from '../bench/searching.ts';
import type { AskAll } from './answers.ts';
import type { Draw } from './sampling.ts';
import { shareOfEach, shareText } from './shares.ts';

/** The earlier statements are two days apart from this date on, and the later ones likewise from 150 days later. */
const [START, STEP_MS, GAP_MS] = [Date.parse('2025-01-06T12:00Z'), 2 * DAY, 150 * DAY];

/** A pair has a question where the later replaces the earlier. */
export function readChangingFacts(half: Draw['half']) {
  const [, ...blocks] = readFileSync(packagePath('scripts/eval/changing-facts.txt'), 'utf8').split(/^# /m);
  return blocks
    .filter((_, place) => place % 2 === (half === 'tune' ? 0 : 1))
    .map((block) => {
      const cells = block
        .trim()
        .split('\n')
        .slice(1)
        .map((line) => line.slice(2).split(' | '));
      return { pairs: cells.map(([earlier, later, question]) => ({ earlier, later, question })) };
    });
}

/** What stands in the model's place. One that always agrees shows the most wrong marks that any model could make. */
function judges(askAll?: AskAll): Record<string, Script> {
  async function real({ prompt }) {
    const [earlier, later] = prompt.split('\n').map((line) => JSON.parse(line.slice(line.indexOf('"'))));
    const [{ answer }] = await askAll(reconcilePrompt, [[earlier, later]]);
    return answer ?? 'No answer.';
  }
  return { none: () => 404, 'always agrees': () => ({ later: 'update' }), ...(askAll && { real }) };
}

type Plan = { half: Draw['half']; show?: boolean };

/** Each block is one user, so every statement meets all the others of its block. `model` is the service's chat server. */
async function scoreBlocks(service: Searching, model: ScriptedOllama, plan: Plan, askAll?: AskAll) {
  const rows = [];
  for (const [name, judge] of Object.entries(judges(askAll))) {
    model.script(judge);
    const [first, marked, wrong, strays] = [[], [], [], []];
    const callsBefore = model.calls.length;
    for (const [place, { pairs }] of readChangingFacts(plan.half).entries()) {
      const user = `facts-${place}`;
      const dated = (key, body, ms) => ({ key, body, created_at: new Date(START + ms).toISOString() });
      await service.store(
        user,
        pairs.flatMap(({ earlier, later }, at) => [
          dated(`a${at}`, earlier, at * STEP_MS),
          dated(`b${at}`, later, at * STEP_MS + GAP_MS),
        ]),
      );
      await service.http(`jobs/reconcile/run?user=${user}&wait=true`, 'POST');
      const { items: marks } = await service.http(`users/${user}/replacements`);
      const isLabelled = ({ note, by }) =>
        pairs[note.slice(1)].question && note[0] === 'a' && by.note === `b${note.slice(1)}`;
      strays.push(...marks.filter((mark) => !isLabelled(mark)));
      for (const [at, { question }] of pairs.entries()) {
        const isMarked = marks.some(({ note, by }) => note === `a${at}` && by.note === `b${at}`);
        (question ? marked : wrong).push(isMarked);
        if (!question) continue;
        const { items } = await service.http(
          `users/${user}/search?${new URLSearchParams({ q: question, limit: '1' })}`,
        );
        first.push(items[0]?.key === `b${at}`);
        if (plan.show && !first.at(-1)) say(`${name}: ${question} GAVE ${items[0]?.snippet}`);
      }
      await service.http(`users/${user}`, 'DELETE');
    }
    if (plan.show) for (const { quote, by } of strays) say(`${name}: ${quote} WAS ENDED BY ${by.quote}`);
    const calls = name === 'none' ? 0 : model.calls.length - callsBefore;
    rows.push({
      model: name,
      current_first: shareOfEach(first),
      changes_marked: shareOfEach(marked),
      look_alikes_marked: shareOfEach(wrong),
      all_wrong_marks: strays.length,
      calls_for_a_memory: calls / (2 * (marked.length + wrong.length)),
    });
  }
  return rows;
}

export async function scoreFacts(plan: Plan, askAll?: AskAll) {
  const model = await startScriptedOllama();
  const more = { NIGHTLOOM_JOBS: 'search-index,reconcile', OLLAMA_HOST: model.url };
  const service = await startSearching({ encoders: true, more });
  return scoreBlocks(service, model, plan, askAll).finally(() => service.stop().then(model.close));
}

export const factsTable = (rows: Awaited<ReturnType<typeof scoreFacts>>) =>
  columns([
    ['MODEL', 'CURRENT FACT FIRST', 'CHANGES MARKED', 'LOOK-ALIKES MARKED', 'ALL WRONG MARKS', 'CALLS FOR A MEMORY'],
    ...rows.map((row) => [
      row.model,
      ...[row.current_first, row.changes_marked, row.look_alikes_marked].map(shareText),
      row.all_wrong_marks,
      row.calls_for_a_memory.toFixed(2),
    ]),
  ]);
