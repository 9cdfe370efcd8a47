import { createHash } from 'node:crypto';
import { findExecutor, mostStarts, runExecutor, stepLimitMs } from '../../activities/executors.ts';
import type { Scope, Step, StepContext } from '../../activities/job.ts';
import { findUser } from '../../platform/db/users.ts';
import { oweWakeup } from '../../platform/db/wakeups.ts';
import { openingOf } from '../../platform/text/excerpt.ts';
import type { Item } from '../../workflows/rules/run.ts';
import { notify } from '../notifications/index.ts';
import { type Draft, type Material, renderDraft } from './draft.ts';
import * as store from './drafts-store.ts';
import { executorPrompt, groundPost } from './executor-draft.ts';
import { BLOG_JOB } from './result-log.ts';
import { readMaterial } from './store.ts';

type Attempt = { draft: Draft | null; writer: string } | { failure: string };

export const originOf = ({ user, id }: Item): store.Origin => ({ user: user ?? '', offset: Number(id) });

async function executorOf({ user }: store.Origin, { db, settings }: Scope) {
  const name = (await findUser(db, user))?.settings.blog?.executor;
  return name ? findExecutor(settings, { user, job: BLOG_JOB }, name) : undefined;
}

async function attempt(origin: store.Origin, material: Material, context: StepContext): Promise<Attempt> {
  if (material.entries.length === 0) return { draft: null, writer: '' };
  const executor = await executorOf(origin, context);
  if (!executor) return { failure: 'The operator no longer allows it.' };
  if (!(await store.recordExecutorStart(context.db, origin, mostStarts(executor))))
    return { failure: 'It was interrupted, and is not started again.' };

  const { user, offset } = origin;
  const key = createHash('sha256').update(`${user}\n${offset}\n${+material.source.time}`).digest('hex').slice(0, 32);
  const task = { user, key, prompt: executorPrompt(material), signal: context.signal };
  const { output, failure } = await runExecutor(context.services, executor, task);
  if (failure) return { failure: failure.reason };
  const draft = renderDraft(material, groundPost(output, material));
  return draft ? { draft, writer: executor.name } : { failure: 'It wrote nothing that the log supports.' };
}

/** An executor may cost money or have side effects, so after a failure the local model has the topic instead. */
export const gatherStep: Step = {
  name: 'gather',
  executor: 'command',
  due: () => store.DRAFTS_FOR_EXECUTOR,
  limitMs: async (item, scope) => stepLimitMs(await executorOf(originOf(item), scope)),

  async run(item, context) {
    const origin = originOf(item);
    const { user, offset } = origin;
    const material = await readMaterial(context.db, user, offset);
    if (!material) return;
    const result = await attempt(origin, material, context);
    await context.commit(async (tx): Promise<Record<string, number>> => {
      if ('draft' in result) {
        await store.finishDraft(tx, origin, result.draft, result.writer);
        return { drafts: result.draft ? 1 : 0 };
      }
      await store.recordExecutorFailure(tx, origin);
      const topic = openingOf(material.source.label);
      const text = `The executor did not draft the topic "${topic}", so the local model will.\n\n${result.failure}`;
      await notify(tx, { user, job: BLOG_JOB, key: `${BLOG_JOB}:${offset}`, level: 'warning', text });
      await oweWakeup(tx, BLOG_JOB, 'retry');
      return { executor_failures: 1 };
    });
    context.services.nudge();
  },
};
