import { expect } from 'vitest';
import { Problem } from '../../platform/problem.ts';

/** Marks the places in a frame where input goes. */
export const HOLE = '§';

export interface Parser {
  /** Inputs that it reads, with holes. */
  frames: string[];
  /** The bits of its syntax. */
  pieces: string[];
  /** Throws only for a fault of its own. */
  read(text: string): any;
  /** What holds for whatever it reads. */
  check(result: any, text: string): unknown;
}

/** What troubles any parser. */
const ODDITIES = [' ', '\n', '\r', '\t', 'a', '1', '茶', '😀', '\u0301', '\0', '\ud83d', '\ufeff', '\\', 'constructor'];

/** The words of `spaced`, with the oddities and any pieces that hold a space. */
export const pieces = (spaced: string, ...more: string[]) => [...spaced.trim().split(/\s+/), ...more, ...ODDITIES];

/** Postgres takes every text in it. */
export function expectStorable(value: unknown): void {
  const texts: string[] = [];
  JSON.stringify(value, (_, each) => {
    if (typeof each === 'string') texts.push(each);
    return each;
  });
  expect(texts.filter((text) => /[\0\p{Surrogate}]/u.test(text))).toEqual([]);
}

/** Gives undefined for a refusal that is meant for the user. */
export function unlessRefused(read, isRefusal = (error) => error instanceof Problem && error.kind === 'invalid') {
  return async (text: string) => {
    try {
      return await read(text);
    } catch (error) {
      if (!isRefusal(error)) throw error;
    }
  };
}
