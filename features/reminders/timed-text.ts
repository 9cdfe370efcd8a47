import type { Reader } from '../../platform/db/readers.ts';
import { openingOf } from '../../platform/text/excerpt.ts';
import { formatDuration, MINUTE, SECOND } from '../../workflows/rules/duration.ts';
import { writeMoment } from './when/moment.ts';

export const REMINDER_JOB = 'todo-reminder';
export const MESSAGE_JOB = 'scheduled-message';
export const TASK_JOB = 'scheduled-task';

export const REMINDER_LEAD_MS = 15 * MINUTE;
/** What goes out longer than this after its time says so. */
const LATE_MS = 5 * SECOND;

export type TaskOutcome = 'done' | 'failed' | 'interrupted';

/** When something was to happen, and when it did. */
export interface Timing {
  plannedAt: Date;
  at: Date;
}

const ENGLISH = {
  locale: 'en',
  late: (by: string, time: string) => `[${by} late: this was planned for ${time}]`,
  reminder: (id: number, time: string, past: boolean) => `Reminder: todo ${id} ${past ? 'was' : 'is'} due ${time}.`,
  task: (id: number, executor: string, prompt: string) => `Task ${id}, run by ${executor}: ${prompt}`,
  failed: 'It failed.',
  interrupted: 'It was interrupted and is not run again. It may have done part or all of its work.',
  silent: 'It ended well and printed nothing.',
};

const CHINESE: typeof ENGLISH = {
  locale: 'zh',
  late: (by, time) => `[迟到 ${by}：原定于 ${time}]`,
  reminder: (id, time, past) => `提醒：待办 ${id} ${past ? '已于' : '将于'} ${time} 到期。`,
  task: (id, executor, prompt) => `任务 ${id}（由 ${executor} 执行）：${prompt}`,
  failed: '任务失败。',
  interrupted: '任务被中断，不会再次运行。它可能已完成部分或全部工作。',
  silent: '任务已完成，没有输出。',
};

const wordsFor = ({ language }: Reader) => (/^zh\b/i.test(language ?? '') ? CHINESE : ENGLISH);

export const localTime = (instant: Date, reader: Reader) => writeMoment(instant, reader.zone, wordsFor(reader).locale);

export const isLate = ({ plannedAt, at }: Timing) => at.getTime() - plannedAt.getTime() > LATE_MS;

export function timedText(text: string, timing: Timing, reader: Reader): string {
  if (!isLate(timing)) return text;
  const by = formatDuration(timing.at.getTime() - timing.plannedAt.getTime());
  return `${wordsFor(reader).late(by, localTime(timing.plannedAt, reader))}\n${text}`;
}

export function reminderText(todo: { id: number; content: string; due_at: Date }, timing: Timing, reader: Reader) {
  const head = wordsFor(reader).reminder(todo.id, localTime(todo.due_at, reader), todo.due_at < timing.at);
  return timedText(`${head}\n${todo.content}`, timing, reader);
}

export interface TaskResult {
  outcome: TaskOutcome;
  output: string;
  reason: string | null;
}

/** The output comes last, so that the inbox's limit cuts nothing else. */
export function taskText(
  { messageId, executor, prompt }: { messageId: number; executor: string; prompt: string },
  { outcome, output, reason }: TaskResult,
  timing: Timing,
  reader: Reader,
): string {
  const words = wordsFor(reader);
  const head = words.task(messageId, executor, openingOf(prompt));
  const verdict = outcome === 'done' ? (output ? '' : words.silent) : `${words[outcome]} ${reason ?? ''}`.trim();
  return timedText([head, verdict, output].filter(Boolean).join('\n\n'), timing, reader);
}
