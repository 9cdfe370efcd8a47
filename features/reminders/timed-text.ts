import type { Reader } from '../../platform/db/readers.ts';
import { openingOf } from '../../platform/text/excerpt.ts';
import { formatDuration, MINUTE, SECOND } from '../../workflows/rules/duration.ts';
import { isDay, writeDay, writeMoment } from './when/moment.ts';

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
  reminder: (content: string) => `Reminder: ${content}`,
  due: (id: number, time: string, past: boolean) => `Todo ${id} ${past ? 'was' : 'is'} due ${time}.`,
  place: (note: string, line: number) => `${note}, line ${line}`,
  overdue: (count: number) => `${count} overdue`,
  today: (count: number) => `${count} due today`,
  missed: (counts: string[], first: string, more: boolean) =>
    `Tasks in your notes, ${counts.join(' and ')}: ${first}${more ? ' and more' : ''}`,
  unlisted: (count: number) => `The other ${count} are in your list of todos.`,
  task: (id: number, executor: string, prompt: string) => `Task ${id}, run by ${executor}: ${prompt}`,
  failed: 'It failed.',
  interrupted: 'It was interrupted and is not run again. It may have done part or all of its work.',
  silent: 'It ended well and printed nothing.',
};

const CHINESE: typeof ENGLISH = {
  locale: 'zh',
  late: (by, time) => `[迟到 ${by}：原定于 ${time}]`,
  reminder: (content) => `提醒：${content}`,
  due: (id, time, past) => `待办 ${id} ${past ? '已于' : '将于'} ${time} 到期。`,
  place: (note, line) => `${note} 第 ${line} 行`,
  overdue: (count) => `${count} 项已逾期`,
  today: (count) => `${count} 项今天到期`,
  missed: (counts, first, more) => `笔记中的任务，${counts.join('，')}：${first}${more ? ' 等' : ''}`,
  unlisted: (count) => `其余 ${count} 项见待办列表。`,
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

export interface DueTodo {
  content: string;
  due_at: Date;
  due_stated?: string | null;
  note?: string | null;
  line?: number | null;
}

export const dayOfDue = ({ due_stated }: Pick<DueTodo, 'due_stated'>) =>
  due_stated && isDay(due_stated) ? due_stated : null;

export function localDue(todo: Pick<DueTodo, 'due_at' | 'due_stated'>, reader: Reader): string {
  const day = dayOfDue(todo);
  return day ? writeDay(day, wordsFor(reader).locale) : localTime(todo.due_at, reader);
}

const placeOf = ({ note, line }: DueTodo, reader: Reader) =>
  note && line ? ` (${wordsFor(reader).place(note, line)})` : '';

/** What is to be done comes first, since an inbox or a banner may show only one line. */
export function reminderText(todo: DueTodo & { id: number }, timing: Timing, reader: Reader): string {
  const words = wordsFor(reader);
  const due = words.due(todo.id, localDue(todo, reader), todo.due_at < timing.at) + placeOf(todo, reader);
  return `${words.reminder(todo.content)}\n${timedText(due, timing, reader)}`;
}

/** It counts them all, and names the first `listed`. */
export function overdueText(todos: DueTodo[], listed: number, reader: Reader, now = new Date()): string {
  const words = wordsFor(reader);
  const overdue = todos.filter(({ due_at }) => due_at < now).length;
  const counts = [overdue && words.overdue(overdue), todos.length - overdue && words.today(todos.length - overdue)];
  return [
    words.missed(
      counts.filter((count) => count !== 0) as string[],
      openingOf(todos[0]?.content ?? ''),
      todos.length > 1,
    ),
    todos
      .slice(0, listed)
      .map((todo) => `- ${localDue(todo, reader)}: ${todo.content}${placeOf(todo, reader)}`)
      .join('\n'),
    ...(todos.length > listed ? [words.unlisted(todos.length - listed)] : []),
  ].join('\n\n');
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
