import { stemmer } from 'stemmer';
import { isFiller, isStopWord } from '../../platform/text/stop-words.ts';
import { plainLetters } from './spellings.ts';

/** What a stemmer cannot know. Forms that are as often other words, such as "left", "rose" and "bit", are left out. */
const IRREGULAR = `become became, begin began begun, bend bent, bite bitten, bleed bled, blow blew blown,
  break broke broken, breed bred, bring brought, build built, burn burnt, buy bought, catch caught, choose chose chosen,
  come came, deal dealt, die died dying, dig dug, draw drew drawn, dream dreamt, drink drank drunk, drive drove driven,
  eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found, flee fled, fly flew flown flies,
  forbid forbade forbidden, forget forgot forgotten, forgive forgave forgiven, freeze froze frozen, get got gotten,
  give gave given, go went gone goes, grow grew grown, hang hung, hear heard, hide hid hidden, hold held, keep kept,
  know knew known, lead led, learn learnt, lend lent, lose lost, make made, mean meant, meet met, overcome overcame,
  pay paid, rebuild rebuilt, rewrite rewrote rewritten, ride rode ridden, ring rang, rise risen, run ran, say said,
  see saw seen, seek sought, sell sold, send sent, shake shook shaken, shoot shot, show shown, shrink shrank shrunk,
  sing sang sung, sink sank sunk, sit sat, sleep slept, slide slid, speak spoke spoken, spend spent, spin spun,
  stand stood, steal stole stolen, stick stuck, sting stung, strike struck, swear swore sworn, sweep swept,
  swim swam swum, take took taken, teach taught, tear tore torn, tell told, think thought, throw threw thrown,
  try tried tries, understand understood, wake woke woken, wear wore worn, win won, withdraw withdrew withdrawn,
  write wrote written, analysis analyses, appendix appendices, bus buses, cactus cacti, calf calves, child children,
  crisis crises, criterion criteria, diagnosis diagnoses, foot feet, fungus fungi, goose geese,
  grandchild grandchildren, half halves, hypothesis hypotheses, index indices, knife knives, loaf loaves, man men,
  matrix matrices, mouse mice, person people, phenomenon phenomena, scarf scarves, shelf shelves, thesis theses,
  thief thieves, tooth teeth, vertex vertices, wife wives, wolf wolves, woman women`;

const FAMILIES = IRREGULAR.split(',').map((family) => family.trim().split(/\s+/));
const BASES = new Map(FAMILIES.flatMap(([base = '', ...others]) => others.map((other) => [other, base])));
const ARABIC_ARTICLE = /^ال(?=.{3})/;

const MOST_REMEMBERED = 50_000;
const forms = new Map<string, string>();

/** What a word shares with its other spellings and inflections. */
export function formOf(written: string): string {
  let form = forms.get(written);
  if (form === undefined) {
    const plain = plainLetters(written).replace(/['’]/, '').replace(ARABIC_ARTICLE, '');
    form = stemmer(BASES.get(plain) ?? plain);
    // "Used" and "one" must not become "us" and "on".
    if (isFiller(form) && isStopWord(form) && !isFiller(plain)) form += 'e';
    if (forms.size >= MOST_REMEMBERED) forms.clear();
    forms.set(written, form);
  }
  return form;
}

/** The irregular words that have this form. */
export const irregularsOf = (form: string) => [...BASES.keys()].filter((word) => formOf(word) === form);
