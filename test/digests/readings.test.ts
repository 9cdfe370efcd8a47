import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MOST_SOURCES, READING_BYTES, SOURCE_OVERHEAD_BYTES } from '../../features/digests/digest.ts';
import { joinFindings } from '../../features/digests/reading/findings.ts';
import { leftOutOfRollUp, MOST_READINGS, planReadings } from '../../features/digests/reading/readings.ts';
import { copySpan } from '../../features/vaults/files/copy-time.ts';
import { endingOf, gainedText } from '../../platform/text/gained-text.ts';

const seeded = { seed: 20270314, numRuns: 100 };
const bytes = (text) => Buffer.byteLength(text);
const text = fc
  .tuple(fc.constantFrom('A short line.\n', '知识图谱自动进化。', 'word ', '🌱'), fc.nat(1500))
  .map(([piece, times]) => piece.repeat(times + 1).trim());
const material = fc
  .array(text, { maxLength: 120, size: 'max' })
  .map((texts) => texts.map((each, id) => ({ label: `Note ${id}`, text: each, bytes: bytes(each), noteIds: [id] })));

test("readings fit the context, hold only the notes' own text, and account for what they leave out", () => {
  fc.assert(
    fc.property(
      fc.oneof(
        material,
        material.map((all) => all.slice(0, 3)),
      ),
      (notes) => {
        const { readings, leftOut } = planReadings(notes);
        expect(readings.length).toBeLessThanOrEqual(MOST_READINGS);
        for (const sources of readings) {
          expect(sources.length).toBeLessThanOrEqual(MOST_SOURCES);
          expect(
            sources.reduce((sum, each) => sum + SOURCE_OVERHEAD_BYTES + bytes(each.label + each.text), 0),
          ).toBeLessThanOrEqual(READING_BYTES);
        }
        const squeezed = (each) => each.replace(/\s/g, '');
        const read = notes.map((_, id) =>
          squeezed(
            readings
              .flat()
              .filter(({ noteIds }) => noteIds[0] === id)
              .map((each) => each.text)
              .join(''),
          ),
        );
        expect(notes.every((note, id) => squeezed(note.text).startsWith(read[id]))).toBe(true);
        expect(leftOut.notes).toBe(read.filter((each) => each === '').length);
        expect(leftOut.percent === 0).toBe(notes.every((note, id) => squeezed(note.text) === read[id]));
      },
    ),
    seeded,
  );
});

test('one huge note crowds out no small one', () => {
  const notes = ['Long. '.repeat(20_000), 'Small.'].map((each, id) => ({
    label: '',
    text: each,
    bytes: bytes(each),
    noteIds: [id],
  }));
  expect(planReadings(notes).readings.flat().at(-1).text).toBe('Small.');
});

test('after any number of saves, a day holds exactly the lines that are new since the morning', () => {
  const version = fc.uniqueArray(fc.nat(8).map((n) => `new ${n}`));
  fc.assert(
    fc.property(fc.array(version, { minLength: 1 }), (saves) => {
      let [before, today] = ['old', ''];
      for (const now of saves.map((lines) => ['old', ...lines].join('\n\n')))
        [before, today] = [now, gainedText(now, before, today)];
      expect(today).toBe(saves.at(-1).join('\n'));
    }),
    seeded,
  );
});

test('only a time that most of several files share is taken for a copy', () => {
  const day = 86_400_000;
  expect(copySpan([0, day, day, day + 10, day + 2000, day + 3000, 2 * day])?.to).toEqual(new Date(day + 3001));
  expect(copySpan([day, day, day])).toBeUndefined();
  expect(copySpan([1, 2, 3, 4, 5].flatMap((n) => [0, n * day]))).toBeUndefined();
});

test('what two readings both say is said once, with the notes of both', () => {
  const said = (text, id, topics) => ({ statements: [{ section: 'points', text, noteIds: [id] }], topics });
  expect(joinFindings([said('Tuned Redis.', 1, ['tea', 'Redis']), said('tuned redis.', 2, ['redis'])])).toEqual({
    statements: [{ section: 'points', text: 'Tuned Redis.', noteIds: [1, 2] }],
    topics: ['Redis', 'tea'],
  });
});

test('a line that the note already holds is new when it is written again', () => {
  expect(gainedText('- ran 5k\n- slept\n- ran 5k', '- ran 5k\n- slept', '')).toBe('- ran 5k');
});

test("an unseen edit is stood for by the end of the note's last paragraph", () => {
  expect(endingOf('Old.\n\n- one\n- two\n')).toBe('- one\n- two');
  expect(endingOf(`${'x'.repeat(700)}\nLast.`)).toBe('Last.');
  expect(endingOf('x'.repeat(700))).toHaveLength(700);
});

test('a roll-up says what its parts left out', () => {
  const part = (bytes, notes, percent) => ({ bytes, leftOut: { notes, percent } });
  expect(leftOutOfRollUp({ notes: 0, percent: 0 }, [part(3000, 4, 80), part(1000, 0, 0)], 9)).toEqual({
    notes: 4,
    percent: 60,
  });
  expect(leftOutOfRollUp({ notes: 1, percent: 7 }, [], 9)).toEqual({ notes: 1, percent: 7 });
});
