import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { questionOf, readAnswer } from '../../models/answer.ts';
import { BadAnswer, type BadAnswerCode } from '../../models/errors.ts';
import { connectOllama } from '../../models/ollama.ts';
import type { Prompt } from '../../models/prompt.ts';
import type { GenerateRequest } from '../../models/server.ts';
import { say } from '../../platform/system/terminal.ts';
import { modelCallLimitMs } from '../../workflows/rules/time-limits.ts';

/** What the model said, before any check. */
interface Raw {
  text?: string;
  tokens?: number;
  failure?: BadAnswerCode;
}

export interface Outcome<Answer, Result> {
  /** Missing unless it has the prompt's shape. */
  answer?: Answer;
  /** What the product would keep. Missing where `failure` says why there is none. */
  result?: Result;
  failure?: BadAnswerCode;
  tokens?: number;
}

export type AskAll = <Input, Answer, Result>(
  prompt: Prompt<Input, Answer, Result>,
  inputs: Input[],
) => Promise<Outcome<Answer, Result>[]>;

export interface Asking {
  model: string;
  /** Not called while every answer is on disk. */
  url(): Promise<string>;
  /** Holds one file for each request, so that a run resumes, and a change to a check costs no call. */
  folder: string;
  parallel: number;
  show?: boolean;
}

const unquoted = (key: string, value: unknown) => (key === 'quote' || key === 'key' ? undefined : value);

/** Asks as the product does on its first try. */
export function asker({ model, url, folder, parallel, show }: Asking): AskAll {
  mkdirSync(folder, { recursive: true });
  const fileOf = (request: GenerateRequest) =>
    join(folder, `${createHash('sha256').update(JSON.stringify(request)).digest('hex').slice(0, 32)}.json`);

  async function call(request: GenerateRequest): Promise<Raw> {
    const ollama = connectOllama(await url());
    const signal = AbortSignal.timeout(modelCallLimitMs(undefined, 0, false));
    try {
      const { text, answerTokens } = await ollama.generate(request, signal);
      return { text, tokens: answerTokens };
    } catch (error) {
      // An error in the server says nothing of the model, and must not be kept as its answer.
      if (error instanceof BadAnswer && error.code !== 'model_error') return { failure: error.code };
      if (signal.aborted) return { failure: 'timeout' };
      throw error;
    }
  }

  async function fill(name: string, requests: GenerateRequest[]): Promise<void> {
    const missing = new Map(requests.map((request) => [fileOf(request), request]));
    for (const file of missing.keys()) if (existsSync(file)) missing.delete(file);
    if (missing.size === 0) return;
    say(`${name}: ${missing.size} of ${requests.length} answers are still to come from ${model}.`);
    const queue = missing.entries();
    async function work() {
      for (const [file, request] of queue) {
        writeFileSync(`${file}.${process.pid}`, JSON.stringify(await call(request)));
        renameSync(`${file}.${process.pid}`, file);
      }
    }
    await Promise.all(Array.from({ length: parallel }, work));
  }

  return async (prompt, inputs) => {
    const requests = inputs.map((input) => ({ model, ...questionOf(prompt, input), temperature: 0 }));
    await fill(prompt.name, requests);
    return requests.map((request, index) => {
      const raw: Raw = JSON.parse(readFileSync(fileOf(request), 'utf8'));
      const outcome = outcomeOf(prompt, inputs[index], raw);
      if (show)
        say(
          `\n${request.prompt}\nSAID ${raw.text}\nKEPT ${JSON.stringify(outcome.result, unquoted) ?? outcome.failure}`,
        );
      return outcome;
    });
  };
}

function outcomeOf<Input, Answer, Result>(prompt: Prompt<Input, Answer, Result>, input: Input, raw: Raw) {
  const outcome: Outcome<Answer, Result> = { failure: raw.failure, tokens: raw.tokens };
  if (raw.text === undefined) return outcome;
  try {
    outcome.answer = readAnswer({ ...prompt, read: (answer) => answer }, raw.text, input);
    outcome.result = prompt.read(outcome.answer, input);
  } catch (error) {
    if (!(error instanceof BadAnswer)) throw error;
    outcome.failure = error.code;
  }
  return outcome;
}
