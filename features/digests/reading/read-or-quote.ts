import type { StepContext } from '../../../activities/job.ts';
import { BadAnswer } from '../../../models/errors.ts';
import type { Findings, Reading } from '../digest.ts';
import type { DigestPrompt } from './digest-prompt.ts';
import { quotedFindings } from './statements.ts';

/** On a retry the gate has just seen the model answer its sample, so it is this text that the model cannot sum up. */
export const isRefusedAgain = (error: unknown, retry: boolean) =>
  retry && error instanceof BadAnswer && error.code === 'ungrounded';

/** A few words that the model twice makes no point of are quoted. Anything longer fails, and so stays owed. */
export function readOrQuote(
  { ask, retry }: Pick<StepContext, 'ask' | 'retry'>,
  prompt: DigestPrompt,
  reading: Reading,
): Promise<Findings> {
  return ask(prompt, reading).catch((error) => {
    const quoted = isRefusedAgain(error, retry) && quotedFindings(reading);
    if (!quoted) throw error;
    return quoted;
  });
}
