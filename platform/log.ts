import { destination, type Logger, pino } from 'pino';
import { codeOf } from './problem.ts';

export type Log = Logger;

/** An error's message may quote a note, so the log gets only its kind and the place that it came from. */
function withoutMessage(error: unknown): { type: string; code?: string; at?: string[] } {
  if (!(error instanceof Error)) return { type: typeof error };
  const frames = error.stack?.slice(error.stack.indexOf(error.message) + error.message.length).match(/(?<=^ +at ).*/gm);
  return { type: error.name, code: codeOf(error), at: frames?.slice(0, 6) };
}

/** JSON lines on standard error. Log an error under the key `error`. */
export function createLog(level: string): Log {
  return pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { error: withoutMessage },
    },
    destination({ fd: 2, sync: true }),
  );
}
