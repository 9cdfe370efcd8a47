import { expect, it } from 'vitest';
import { factsOf } from '../../features/graph/facts.ts';

const entity = (name) => ({ key: name.toLowerCase(), label: name, kind: 'concept', quote: `${name} is here.` });
const chunk = (text, ...names) => ({
  hash: text,
  text,
  names: [],
  asked: true,
  extractions: names.length > 0 ? [{ entities: names.map(entity), relations: [] }] : [],
});
const share = (chunks, published = []) => factsOf({ id: 1, title: '', aliases: [], tags: [], chunks, published });
const named = (facts) => facts.map((fact) => fact.target_label);

it('an edited chunk keeps the facts that it still quotes until the model has answered for it', () => {
  const published = share([chunk('Warp is here. Weft is here.', 'Warp', 'Weft')]);
  const waiting = share([chunk('Warp is here. Reed is here.')], published);
  expect(named(waiting)).toEqual(['Warp']);
  expect(share([chunk('Warp is here. Reed is here.')], waiting)).toEqual(waiting);
  expect(named(share([chunk('Warp is here. Reed is here.', 'Reed')], waiting))).toEqual(['Reed']);
});

it('rewriting a note of 5 MB does not search all of it for each old fact', () => {
  const published = share([chunk('old', ...Array.from({ length: 5000 }, (_, n) => `Name${n}`))]);
  let searched = 0;
  const text = {
    length: 2500,
    includes() {
      searched += this.length;
      return false;
    },
  };
  const chunks = Array.from({ length: 2000 }, (_, n) => ({
    hash: `${n}`,
    text,
    names: [],
    asked: true,
    extractions: [],
  }));
  expect(share(chunks, published)).toEqual([]);
  expect(searched).toBeLessThan(100 * 5_000_000);
});
