import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nominate } from '../../features/facts/nomination.ts';
import { currentFirst } from '../../features/facts/order.ts';
import { keysOf, readWording, rivalryOf } from '../../features/facts/rivalry.ts';
import { statementsOf } from '../../features/facts/statements.ts';

function isMarkable(earlier, later, topics = [null, null]) {
  const [one, other] = [earlier, later].map((text, at) => readWording(text, 'ana', topics[at]));
  if (!one || !other) return false;
  return keysOf(other).sought.some((key) => keysOf(one).held.includes(key)) && rivalryOf(one, other) === 'markable';
}

test.each([
  ['Ana lives in Leeds.', 'I moved to York.'],
  ['- The **hall** rent is 40 euros.', 'The hall rent is 55 euros.'],
  ['Bo works at Norda.', 'Bo joined Plinth.'],
  ['Bo plays golf.', 'Bo quit golf.'],
  ['Bo does not drink milk.', 'Bo drinks milk again.'],
  ['We use Mercurial for the website.', 'We replaced Mercurial with Git.'],
  ['Cy is the owner of the billing service.', 'Di is the owner of the billing service.'],
  ['老周住在青岛。', '老周搬到了大连。'],
  ['仓库的门禁密码是1234。', '仓库的门禁密码是5678。'],
])('the model is asked whether "%s" is replaced by "%s"', (earlier, later) => {
  expect(isMarkable(earlier, later)).toBe(true);
});

test.each([
  ['Bo speaks Thai.', 'Bo now speaks Greek.'],
  ['Bo is allergic to bees.', 'Bo is allergic to wheat.'],
  ['Bo ran 5 km on Monday.', 'Bo ran 8 km on Monday.'],
  ['Bo lives in Leeds.', 'Cy moved to York.'],
  ["Bo's sister lives in Leeds.", 'Bo moved to York.'],
  ["Bo's sister plays golf.", 'Bo quit golf.'],
  ['Bo lives in Leeds.', 'Bo might move to York.'],
  ['Bo lives in Leeds.', 'Has Bo moved to York?'],
  ['Bo lives in Leeds.', 'Bo has not moved to York.'],
  ['Bo lives in Leeds.', 'Bo lives in Leeds with two cats.'],
  ['He lives in Leeds.', 'He moved to York.'],
  ['Bo works at Norda.', 'Bo also works at Plinth.'],
  ['Bo quit golf.', 'Bo has quit golf.'],
  ['Room 4 has a projector.', 'Room 5 has a projector.'],
  ['Bo has a meeting on 3 March.', 'Bo has a meeting on 9 March.'],
  ["Cy is Bo's friend.", "Di is Bo's friend."],
  ['The Atlas budget is 900 euros.', 'We postponed the Atlas launch to June.'],
  ['A simple rule solves the problem of waiting.', 'The problem is not simple.'],
  ['People dislike passwords.', 'We pushed people to write them down.'],
  ['老周会说法语。', '老周会说德语。'],
  ['老周的哥哥住在青岛。', '老周搬到了大连。'],
])('no model could mark "%s" as replaced by "%s"', (earlier, later) => {
  expect(isMarkable(earlier, later)).toBe(false);
});

test('a sentence that names too little is about whatever its note is about', () => {
  const pair = ['The port is 6379.', 'The port is 8080.'] as const;
  expect([isMarkable(...pair), isMarkable(...pair, ['Redis', 'Nginx'])]).toEqual([true, false]);
});

test("a quotation, a transcript's turn and a task state nothing of the writer", () => {
  const text = '> I live in Rome.\n\nBo: I live in Oslo. My rent is 900.\n- [ ] I moved to Bern.\n\nI live in Leeds.';
  expect(statementsOf(text, 'ana').map(({ quote }) => quote)).toEqual(['I live in Leeds.']);
});

test('however many statements look alike, a new one nominates three, the latest, and none for a change of long ago', async () => {
  const earlier = Array.from({ length: 40 }, (_, day) => ({
    ...{ quote: `The hall rent is ${day} euros.`, topic: null, isBrief: true },
    saidAt: new Date(Date.UTC(2025, 0, day)),
  }));
  const chosen = (text) =>
    nominate({ wording: readWording(text, 'ana'), isBrief: true }, earlier, 'ana', async () => undefined);
  expect((await chosen('The hall rent is 99 euros.')).map((each) => each.earlier)).toMatchObject(
    earlier.slice(-3).reverse(),
  );
  expect(await chosen('The hall rent rose to 99 euros in 2019.')).toEqual([]);
});

test('between two long texts a change must be plain, and nothing is guessed', async () => {
  const rivals = (quote, text, isBrief) =>
    nominate(
      { wording: readWording(text, 'ana'), isBrief },
      [{ quote, topic: null, saidAt: new Date(0), isBrief }],
      'ana',
      async () => [0.9],
    );
  const vague = ['Queues smooth out bursts of load.', 'Queues now appear in most textbooks.'] as const;
  expect([await rivals(...vague, true), await rivals(...vague, false)]).toMatchObject([[{ markable: false }], []]);
  expect(await rivals('The hall rent is 40 euros.', 'The hall rent is 55 euros.', false)).toMatchObject([
    { markable: true },
  ]);
});

test('reordering loses and repeats nothing, and puts every successor ahead of what it replaced', () => {
  const item = fc.nat(9);
  fc.assert(
    fc.property(fc.uniqueArray(item), fc.array(fc.tuple(item, item)), (ranked, pairs) => {
      const links: any[] = pairs
        .filter(([earlier, later]) => earlier < later)
        .map(([earlier, later]) => ({
          earlier,
          later,
          succession: { from: new Date(earlier), to: new Date(later), state: 'marked' },
        }));
      const { ordered } = currentFirst(ranked, links, { text: 'rent', isQuestion: false, period: undefined });
      expect(ordered).toEqual([...new Set(ordered)]);
      expect(ordered).toEqual(expect.arrayContaining(ranked));
      for (const { earlier, later } of links.filter((link) => ordered.includes(link.earlier))) {
        expect(ordered.slice(0, ordered.indexOf(earlier))).toContain(later);
      }
    }),
    { seed: 1 },
  );
});
