import type { Task } from './find-tasks.ts';

export interface PlacedTask extends Task {
  noteId: number;
}

/** A todo that was made from a task. It has no note, line or text while its line is gone. */
export interface KnownTask extends Pick<Task, 'hash' | 'due' | 'ticked'> {
  id: number;
  noteId: number | null;
  line: number | null;
  text: string | null;
  done: boolean;
}

type Either = PlacedTask | KnownTask;

interface Evidence {
  key(task: Either): unknown[];
  fits?(task: PlacedTask, known: KnownTask): boolean;
}

/** No more of those with the same key are tried, so that a long list takes linear time. */
const MOST_TRIED = 50;

const pairsOf = (text: string) => new Set(Array.from(text.toLowerCase().matchAll(/(?=(..))/gu), ([, pair]) => pair));

function isRewording(text: string, earlier: string | null): boolean {
  if (earlier === null) return false;
  const [now, before] = [pairsOf(text), pairsOf(earlier)];
  return 2 * [...now].filter((pair) => before.has(pair)).length >= Math.min(now.size, before.size);
}

/** A finished task that comes with a new date is its next occurrence, and a ticked line with an old one is history. */
const bothOpen = (task: PlacedTask, known: KnownTask) => !task.ticked && !known.done;

/** Surest first: unchanged, ticked or unticked, moved, given another date, both, and reworded. */
const EVIDENCE: Evidence[] = [
  { key: ({ noteId, hash, due, ticked }) => [noteId, hash, due, ticked] },
  { key: ({ noteId, hash, due }) => [noteId, hash, due] },
  { key: ({ hash, due }) => [hash, due] },
  { key: ({ noteId, hash }) => [noteId, hash], fits: bothOpen },
  { key: ({ hash }) => [hash], fits: bothOpen },
  {
    key: ({ noteId, due }) => [noteId, due],
    fits: (task, known) => (!task.ticked || task.line === known.line) && isRewording(task.text, known.text),
  },
];

/** Which todo each task is, as far as it is any. No todo is given twice. */
export function matchTasks<Known extends KnownTask>(tasks: PlacedTask[], known: Known[]): Map<PlacedTask, Known> {
  const matches = new Map<PlacedTask, Known>();
  const unmatched = new Set(known);
  for (const { key, fits = () => true } of EVIDENCE) {
    const waiting = new Map<string, Known[]>();
    for (const todo of [...unmatched].reverse()) {
      if (!waiting.get(key(todo).join())?.push(todo)) waiting.set(key(todo).join(), [todo]);
    }
    for (const task of tasks.filter((each) => !matches.has(each))) {
      const alike = waiting.get(key(task).join()) ?? [];
      const todo = alike.slice(-MOST_TRIED).findLast((each) => fits(task, each));
      if (!todo) continue;
      alike.splice(alike.lastIndexOf(todo), 1);
      unmatched.delete(todo);
      matches.set(task, todo);
    }
  }
  return matches;
}
