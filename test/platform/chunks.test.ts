import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MAX_CHUNK_BYTES } from '../../platform/markdown/chunks.ts';
import { MAX_WHOLE_PARAGRAPH_BYTES } from '../../platform/markdown/cut-points.ts';
import { parseNote } from '../../platform/markdown/parse-note.ts';

const cut = (paragraphs, previousChunks = []) =>
  parseNote({ key: 'a.md', body: paragraphs.join('\n\n'), previousChunks }).chunks;
const fresh = (chunks, previous) => chunks.filter((chunk) => !previous.includes(chunk));
const squeezed = (parts) => parts.join('').replace(/\s/g, '');
const numbered = (count, text) => Array.from({ length: count }, (_, n) => text(n));
const words = (id, bytes) => `P${id} says a thing. `.repeat(bytes).slice(0, bytes).trim();

/** Few ids and round sizes, so that notes often repeat themselves. */
const paragraphUpTo = (maxBytes) =>
  fc.oneof(
    fc.tuple(fc.nat(50), fc.integer({ min: 1, max: maxBytes })).map(([id, bytes]) => words(id, bytes)),
    fc.constantFrom(40, 1000, MAX_WHOLE_PARAGRAPH_BYTES).map((bytes) => words(0, bytes)),
    fc.integer({ min: 1, max: Math.floor(maxBytes / 9) }).map((count) => '绿茶。'.repeat(count)),
    fc.nat(9).map((id) => `## Part ${id}`),
  );
const edit = fc.record({
  at: fc.nat(),
  remove: fc.nat(1),
  insert: fc.array(paragraphUpTo(MAX_WHOLE_PARAGRAPH_BYTES), { maxLength: 1 }),
});

describe('chunks', () => {
  it('change by at most two when one paragraph is edited, inserted or deleted, however often', () => {
    const note = fc.array(paragraphUpTo(MAX_WHOLE_PARAGRAPH_BYTES), { maxLength: 30, size: 'max' });
    fc.assert(
      fc.property(note, fc.array(edit, { minLength: 10, maxLength: 20 }), (original, edits) => {
        let paragraphs = original;
        let previous = cut(paragraphs);
        for (const { at, remove, insert } of edits) {
          paragraphs = paragraphs.toSpliced(at % (paragraphs.length + 1), remove, ...insert);
          const chunks = cut(paragraphs, previous);
          expect(fresh(chunks, previous).length).toBeLessThanOrEqual(2);
          expect(chunks.join('\n\n')).toBe(paragraphs.join('\n\n'));
          if (Buffer.byteLength(paragraphs.join('\n\n')) <= MAX_CHUNK_BYTES) expect(chunks.length).toBeLessThan(2);
          previous = chunks;
        }
      }),
      { seed: 1, numRuns: 30 },
    );
  });

  it('hold all of the prose within the limit, and stay as they are while the note does', () => {
    const note = fc.array(paragraphUpTo(12_000), { minLength: 1 });
    fc.assert(
      fc.property(note, edit, (original, { at, remove, insert }) => {
        const paragraphs = original.toSpliced(at % original.length, remove, ...insert);
        const chunks = cut(paragraphs, cut(original));
        expect(squeezed(chunks)).toBe(squeezed(paragraphs));
        expect(chunks.filter((chunk) => Buffer.byteLength(chunk) > MAX_CHUNK_BYTES)).toEqual([]);
        expect(cut(paragraphs, chunks)).toEqual(chunks);
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  it('change by at most two when a few words change anywhere in a very long paragraph', () => {
    const text = numbered(1500, (n) => `第${n}句说的是茶。`).join('');
    const previous = cut([text]);
    expect(previous.filter((chunk) => !chunk.endsWith('。'))).toEqual([]);
    fc.assert(
      fc.property(fc.nat(text.length), (at) => {
        const chunks = cut([`${text.slice(0, at)}新的话${text.slice(at + 5)}`], previous);
        expect(fresh(chunks, previous).length).toBeLessThanOrEqual(2);
      }),
      { seed: 1, numRuns: 30 },
    );
  });

  it('are kept between two distant edits', () => {
    const paragraphs = numbered(100, (n) => words(n, 500));
    const previous = cut(paragraphs);
    expect(fresh(cut(paragraphs.with(3, 'New.').with(90, 'Newer.'), previous), previous)).toHaveLength(2);
  });

  it('do not become a trail of tiny ones as a note is appended to', () => {
    const paragraphs = [];
    let chunks = [];
    for (let n = 0; n < 150; n++) {
      paragraphs.push(words(n, 100));
      chunks = cut(paragraphs, chunks);
    }
    expect(Math.min(...chunks.map((chunk) => chunk.length))).toBeGreaterThan(1000);
  });

  it('start at headings, and cut a long list between its items', () => {
    const sections = numbered(6, (n) => `## Part ${n}\n\n${numbered(4 + (n % 2), (m) => words(m, 500)).join('\n\n')}`);
    expect(cut(sections)).toEqual(sections);
    const list = cut([numbered(400, (n) => `- Item ${n}. More.\n  - Detail`).join('\n')]);
    expect(list.length).toBeGreaterThan(3);
    expect(list.filter((chunk) => !chunk.startsWith('- Item'))).toEqual([]);
  });
});
