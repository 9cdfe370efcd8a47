import type { DIGEST_KINDS } from '../../platform/time/periods.ts';

export type DigestKind = keyof typeof DIGEST_KINDS;

export const SECTIONS = ['points', 'questions', 'next_steps'] as const;
export type Section = (typeof SECTIONS)[number];

/** One thing for the model to read: what a note gained in the period, or a statement of a shorter summary. */
export interface Source {
  /** The note's title, or the shorter summary's period. */
  label: string;
  text: string;
  noteIds: number[];
}

/** The input of every digest prompt. */
export interface Reading {
  sources: Source[];
  /** The user's language tag, if they have set one. */
  language: string | null;
}

export interface Statement {
  section: Section;
  text: string;
  /** Never empty: the notes of the sources that it cites. */
  noteIds: number[];
}

/** The result of every digest prompt. */
export interface Findings {
  statements: Statement[];
  topics: string[];
  /** How many statements are not in the user's language, because no translation of them could be checked. */
  untranslated?: number;
}

/** What SQL knows of a period. No model has a say in it. */
export interface Facts {
  notes: number;
  /** Of those, the ones that were made in the period. */
  newNotes: number;
  /** How much did not fit: notes that the model saw nothing of, and the share of all text, in whole percent. */
  leftOut: { notes: number; percent: number };
  /** The size of all that the period's notes gained. */
  bytes?: number;
  /** Shorter summaries that were set aside, by period. */
  missingParts: string[];
  /** Older notes that the graph connects with the period's. */
  connected?: { noteId: number; viaNoteId: number }[];
  weekBefore?: { notes: number; grownTags: { name: string; notes: number; before: number }[] };
}

/** A digest as it is stored. Notes are named when it is shown, so a moved note's citations follow it. */
export interface Digest extends Findings {
  /** A language tag: the user's, else `zh` or `en` after the notes. */
  language: string;
  facts: Facts;
}

/** A call's sources have at most this many bytes, counting `SOURCE_OVERHEAD_BYTES` for each. */
export const READING_BYTES = 4800;
export const SOURCE_OVERHEAD_BYTES = 40;
export const MOST_SOURCES = 24;

/** The kinds that go out as notifications. Settings that were written by plain SQL may hold anything. */
export function notifiedKinds(settings: { digests?: { notify?: unknown } | null } | undefined): unknown[] {
  const chosen = settings?.digests?.notify;
  return Array.isArray(chosen) ? chosen : ['daily-review', 'weekly-review'];
}
