import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toGraphml } from '../../features/graph/graphml.ts';

const graphOf = (text, otherId = 'other') => ({
  nodes: [
    { id: text, label: text, kind: 'note', community: 0, key: text },
    { id: otherId, label: 'other', kind: 'tag', community: null },
  ],
  edges: [{ source: text, target: otherId, relation: text, origin: 'model', evidence: [{ note: text, quote: text }] }],
  communities: [{ id: 0, name: text, size: 1 }],
});
const decode = (xml) => xml.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
const skeleton = (xml) => xml.replace(/"[^"<]*"/g, '""').replace(/>[^<>\n]*</g, '><');

test('a node carries its fields and its community, and leaves out what it lacks', () => {
  const xml = toGraphml(graphOf('茶'));
  expect(xml).toContain('<data key="key">茶</data><data key="community">0</data><data key="community_name">茶</data>');
  expect(xml).toContain('<node id="other"><data key="label">other</data><data key="kind">tag</data></node>');
});

test('no text changes the structure or brings in what XML forbids, and evidence survives exactly', () => {
  const unit = fc.constantFrom(...'<>&"\'\\\0\v\t\r\n\uffff茶🍵a', '\ud800', '\udfff', ']]>', '&#60;', '</data>');
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      const xml = toGraphml(graphOf(text));
      expect(skeleton(xml)).toBe(skeleton(toGraphml(graphOf('plain'))));
      expect(xml.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cs}\uffff]|&(?!#\d+;)/u);
      expect(JSON.parse(decode(xml.match(/<data key="evidence">([^<]*)/)[1]))).toEqual([{ note: text, quote: text }]);
    }),
    { seed: 1 },
  );
});

test.each(['a\u0002', 'a\\u0001', 'a\ufffd'])('an id with a control character stays apart from %j', (other) => {
  const ids = toGraphml(graphOf('a\u0001', other)).match(/<node id="[^"]*"/g);
  expect(new Set(ids).size).toBe(2);
});
