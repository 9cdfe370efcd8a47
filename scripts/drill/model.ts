import { setTimeout as sleep } from 'node:timers/promises';
import { defaultAnswer } from '../../test/support/scripted-answers.ts';
import { startScriptedOllama } from '../../test/support/scripted-ollama.ts';
import { DECOY } from './texts.ts';

/** Long enough for faults to find calls under way. */
const CALL_MS = 30;
/** Until the model's pace is known, Nightloom would wait ten minutes. */
const LONGEST_HANG_MS = 15_000;

/** What would pass every check of its content, so that only the failure of its call keeps it out. */
function decoyAnswer({ format, prompt }) {
  const answer: any = defaultAnswer(format, prompt) ?? {};
  const text = `The ${DECOY} sleeps.`;
  return JSON.stringify({
    ...answer,
    ...(answer.names && { names: [DECOY] }),
    ...(answer.keywords && { keywords: [DECOY] }),
    ...(answer.title && { title: `The ${DECOY} sleeps` }),
    ...(answer.points && { points: answer.points.map((point) => ({ ...point, text })) }),
  });
}

const BABBLE = [
  (call) => ({ response: decoyAnswer(call), done_reason: 'length' }),
  (call) => ({ response: decoyAnswer(call), done: false }),
  (call) => decoyAnswer(call).slice(0, -1),
  (call) => `As for the ${DECOY}, you asked: ${call.prompt}`,
];
const FAILURES = [(call) => ({ status: 500, error: `It choked on ${call.prompt}` }), () => 503, () => 'drop'];

export async function startModel() {
  const ollama = await startScriptedOllama({ delayMs: CALL_MS });
  const hang = (reply) => sleep(LONGEST_HANG_MS, reply, { ref: false });
  const spoiled = { hang: 0, fail: 0, babble: 0 };
  const model = { url: ollama.url, close: ollama.close, calls: ollama.calls, spoiled, mood: undefined };

  ollama.script((call) => {
    if (!model.mood) return undefined;
    const nth = spoiled[model.mood]++;
    if (model.mood === 'hang') return hang('drop');
    const replies = model.mood === 'fail' ? FAILURES : BABBLE;
    return replies[nth % replies.length](call);
  });
  ollama.scriptEmbedding(() => model.mood && (model.mood === 'hang' ? hang(503) : model.mood === 'fail' ? 500 : []));
  return model;
}
