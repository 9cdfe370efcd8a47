import { cancellationSignal } from '@temporalio/activity';
import type { Job } from '../../../activities/job.ts';
import type { Services } from '../../../activities/services.ts';
import { explainRun, findRun, type Run } from '../../../activities/store/runs.ts';
import { commitOf, type ItemAt } from '../../../activities/sweep/commit.ts';
import { blame } from '../../../activities/sweep/items.ts';
import { nextPage } from '../../../activities/sweep/pages.ts';
import { scopeOf } from '../../../activities/worklist.ts';
import { BadAnswer, ModelUnavailable } from '../../../models/errors.ts';
import { CommandFailure } from '../../../platform/system/command.ts';
import type { Page } from '../../../workflows/contract.ts';
import type { GraphifyActivity, GraphWork } from '../../../workflows/graph/contract.ts';
import type { Halt } from '../../../workflows/rules/run.ts';
import { graphifyLimitMs } from '../../../workflows/rules/time-limits.ts';
import type { Extraction } from '../extraction/extraction.ts';
import { hasWords, NOTHING, graphifyStep as step } from '../extraction/step.ts';
import { chunkText, provisionalNames, saveExtraction } from '../extraction/store.ts';
import { type Fragment, groundFragment, judgeRun, type Reading } from './fragments.ts';
import { type Document, readWithGraphify } from './run.ts';

const MOST_DOCUMENTS = 100;

/** One item that stands for a whole run, which picks its documents when its turn comes. */
export async function nextGraphifyRun(
  services: Services,
  job: Job,
  run: Run,
  busy: string[],
): Promise<Page<GraphWork>> {
  if (busy.length > 0) return { items: [], more: false, halt: null };
  const page = await nextPage(services, { job, step, run }, { busy, afterUser: null, most: MOST_DOCUMENTS });
  const documents = page.items.length;
  const whole = page.items.slice(0, 1).map((item) => ({ ...item, documents, limitMs: graphifyLimitMs(documents) }));
  return { ...page, items: whole };
}

function resultOf({ chunk, blank, error }: Document, fragment: Fragment | undefined): Extraction | BadAnswer {
  if (!fragment) return error ?? (blank ? NOTHING : new BadAnswer('malformed', 'graphify left it out of its graph.'));
  try {
    return groundFragment(fragment, chunk);
  } catch (thrown) {
    if (thrown instanceof BadAnswer) return thrown;
    throw thrown;
  }
}

/** One run of graphify over the chunks that are owed. Its results are stored as the built-in extractor's are. */
export function graphifyActivity(services: Services, job: Job, program: string): GraphifyActivity {
  const { db, clock } = services;

  function save(at: ItemAt, found: Extraction) {
    const { item, scope } = at;
    const commit = commitOf(db, at, cancellationSignal());
    return commit(async (tx) => ({ processed: await saveExtraction(tx, item.user, item.id, scope.recipe, found) }));
  }

  async function halt(run: Run, outcome: Halt['outcome'], code: string, reason: string): Promise<Halt> {
    await explainRun(db, run.id, code, reason);
    return { outcome, code };
  }

  async function read(run: Run, documents: Document[]): Promise<Halt | null> {
    const sleeps = clock.sleeps();
    const { fragments, obstacle } = await readWithGraphify(services, program, documents);
    const hashes = documents.map(({ at }) => at.item.id);
    const published = await provisionalNames(db, run.user, hashes);
    const readings = documents
      .filter(({ passed }) => !passed)
      .map((document): Reading & { at: ItemAt; result: Extraction | BadAnswer } => {
        const { at, name, retry, blank } = document;
        const result = resultOf(document, fragments.get(name));
        const names = result instanceof BadAnswer ? 0 : result.entities.length;
        const covered = !(blank || result instanceof BadAnswer);
        return { at, result, firstTry: !retry, covered, names, replaces: published.get(at.item.id) ?? 0 };
      });

    const rejection = judgeRun(readings);
    const slept = clock.sleeps() !== sleeps;
    for (const reading of readings) {
      const { at, result } = reading;
      if (result instanceof BadAnswer) await blame(services, at, result, slept ? 'nobody' : 'answer');
      else if (!rejection) await save(at, result);
      else if (rejection.culprits.includes(reading)) {
        await blame(services, at, Object.assign(new Error(rejection.reason), { code: rejection.code }), 'item');
      }
    }
    if (obstacle instanceof ModelUnavailable) return halt(run, 'deferred', obstacle.code, obstacle.message);
    if (obstacle) throw obstacle;
    return rejection && halt(run, 'failed', rejection.code, rejection.reason);
  }

  return async ({ runId, documents: most }) => {
    const run = await findRun(db, { id: runId });
    if (!run || run.finished_at) return null;
    const scope = { ...(await scopeOf(services, job, step, run)), run };
    const page = await nextPage(services, { job, step, run }, { busy: [], afterUser: null, most });
    const documents: Document[] = [];
    for (const item of page.items) {
      const [at, chunk] = [{ job, step, scope, item }, await chunkText(db, run.user, item.id)];
      // graphify goes by name, and the page is in order of urgency.
      if (chunk && hasWords(chunk)) documents.push({ at, chunk, name: `d${1000 + documents.length}.md` });
      else if (chunk) await save(at, NOTHING);
    }
    if (documents.length === 0) return page.halt;
    return read(run, documents).catch((error) => {
      if (!(error instanceof CommandFailure)) throw error;
      return halt(run, 'failed', 'graphify_failed', `${error.message} Run \`nightloom doctor\`.`);
    });
  };
}
