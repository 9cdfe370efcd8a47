import { seededChance, several } from './chance.ts';

const DAY_MS = 86_400_000;

/** The same every time: notes of about 600 bytes, one a day up to yesterday, with links, a tag and some names. */
export function shortNotes(count: number) {
  const { random, below } = seededChance();
  const pick = (from) => from[Math.floor(random() ** 2 * from.length)];
  const word = () => several(2 + below(2), () => 'bdfklmnprstv'[below(12)] + 'aeiou'[below(5)]).join('');
  const words = several(2000, word);
  const names = several(count, () => `${'BDFKLMNPRSTV'[below(12)]}o${word()}`);
  const some = () => several(8 + below(10), () => pick(words)).join(' ');
  const fact = () => `${pick(names)} ${pick(['uses', 'depends on', 'causes'])} ${pick(names)} ${some()}.`;
  const link = () => `The ${some()} [[${below(count)}]].`;

  return several(count, (_, n) => ({
    key: `${n}.md`,
    body: `${fact()} ${link()} The ${some()}.\n\n${fact()} ${link()} The ${some()}. #theme${below(20)}\n`,
    written: new Date(Date.now() - (1 + (n % 365)) * DAY_MS),
  }));
}
