import { isFiller } from './stop-words.ts';
import { isUnspaced, stem } from './words.ts';

/** A `literal` is an address, a link, code or an identifier. A `sign` is a symbol or a ticked box. */
export type TermKind = 'literal' | 'date' | 'number' | 'negation' | 'sign' | 'filler' | 'word';

/** A word, or one character of a script without spaces, in a form that its inflections share. */
export interface Term {
  kind: TermKind;
  text: string;
  written: string;
  /** Where it starts in the text. */
  at: number;
  /** It starts a sentence or a line, so a capital says little. */
  opens: boolean;
}

const listed = (words: string) => words.trim().split(/\s+/);
const anyOf = (words: string) => `(?:${listed(words).join('|')})`;
const LETTER = String.raw`[[\p{L}\p{M}]--[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]]`;
const whole = (words: string) => `${anyOf(words)}(?!${LETTER})`;

const SUBJECTS: Record<string, string> = { me: 'i', him: 'he', her: 'she', us: 'we', them: 'they' };

const SMALL_NUMBERS = listed(`zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
  fifteen sixteen seventeen eighteen nineteen twenty`);
const ORDINALS = listed('zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth');
const DIGITS = '零一二三四五六七八九十';
const NUMERAL = `[${DIGITS}〇两百千万亿半壹贰叁肆伍陆柒捌玖拾]`;

const UNIT = `${whole(String.raw`[ap]\.?m [kmcnµμ]?[mgl] [kmgt]i?b [kmg]?(?:w|wh|hz|bps) ms s h min mins secs? hrs? lbs? oz ft mph
  (?:second|minute|hour|day|week|month|year|mile|inch|inche|pound|ounce|dollar|euro|cent|cup|teaspoon|tablespoon)s?
  (?:kilo|centi|milli|micro)?(?:gram|meter|metre|liter|litre)s? feet tsp tbsp percent usd eur gbp yuan yen k`)}|${anyOf(
  '个?小时 分钟 个月 个?星期 [公毫厘千][里斤克米升] [美欧日港]元 [年月日号点天周秒岁次倍元块米克斤吨升]',
)}`;

/** Tried in this order at each place. */
const PATTERNS: [TermKind, string][] = [
  ['literal', String.raw`\[\[[^\[\]\n]+\]\]|\x60[^\x60\n]+\x60|[a-z]{2,12}:\/\/[!-~]*[\w\/]|[\w.+\-]{1,64}@[\w.\-]*\w`],
  ['literal', String.raw`[a-z][a-z\d]{0,40}(?:[_\d]\w*|\+\+|#)|[a-z]\w{1,40}(?:[.\/][a-z]\w+)+`],
  [
    'date',
    whole(`(?:mon|tues|wednes|thurs|fri|satur|sun)days? mon tues? wed thur?s? fri january february march april june july
      august september october november december jan feb mar apr jun jul aug sept? oct nov dec today tonight tomorrow
      yesterday (?:morning|afternoon|evening|night|weekend|weekday)s? noon midnight spring summer autumn winter hourly
      daily weekly monthly quarterly yearly annually (?:(?:next|last|this|every|each)\\s)?(?:week|month|year)
      (?:next|last|this)(?=\\s(?:mon|tues|wednes|thurs|fri|satur|sun)day)`),
  ],
  [
    'date',
    anyOf(`[上下本这每]*个?(?:周|星期|礼拜)[一二三四五六日天末] [上下本这每]+个?(?:周|星期|月|季度) 大?[今明昨前后去每][天年晚早日]
      [上中下]午 早[上晨] 晚上 傍晚 凌晨 [春夏秋冬][天季] [年月][初中底末]`),
  ],
  [
    'number',
    String.raw`(?:(?:(?<![\p{L}\p{N}])[\-−.])?\p{N}+(?:[.,:\/\-]\p{N}+)*(?:st|nd|rd|th)?|${whole(
      `${[...SMALL_NUMBERS, ...ORDINALS].join(' ')} (?:thir|for|fif|six|seven|eigh|nine)t(?:y|ieth) [a-z]{3,5}teenth
      twentieth (?:hundred|thousand|million|billion|dozen)s? half quarter once twice double triple`,
    )}|第?${NUMERAL}+)(?:[ \-]?(?:${UNIT}))?`,
  ],
  [
    'negation',
    `${LETTER}+ ?n['’]t|${whole(`not no never none nobody nothing nowhere neither nor without cannot non hardly rarely
      seldom barely except unless (?:do|does|did|is|are|was|ca|wo|should)nt nicht kein(?:e[nmrs]?)? nie pas jamais sans
      nunca sin não нет не`)}|[不没沒无無未非别別勿莫否禁]|ない|ません`,
  ],
  ['sign', String.raw`\[[x\-\/]\]|~~|!=|(?<!^[> ]*)>|[<=+%&×÷\p{Sc}\p{Extended_Pictographic}≤≥≠±°]`],
  ['word', String.raw`${LETTER}+|\p{L}`],
];

const TERM = new RegExp(PATTERNS.map(([, pattern]) => `(${pattern})`).join('|'), 'gimv');

function rootOf(word: string): string {
  return stem(word)
    .replace(/(?<=[a-z]{3})(?:ing|ed)$/, '')
    .replace(/(?<=[a-z]{2})([b-df-hj-np-tv-z])\1$/, '$1')
    .replace(/(?<=[a-z]{3})e$/, '');
}

/** `three`, `三` and `3` are one number. Larger ones are compared as they are written. */
function amountOf(number: string): string {
  return number
    .replace(/^[a-z]+/, (word) => {
      const value = Math.max(SMALL_NUMBERS.indexOf(word), ORDINALS.indexOf(word));
      return value < 0 ? word : String(value);
    })
    .replace(new RegExp(`(?<=^第?)[${DIGITS}两](?!${NUMERAL})`), (digit) =>
      String(DIGITS.indexOf(digit.replace('两', '二'))),
    )
    .replace(/(?<=\d)(?:st|nd|rd|th)\b|(?<=[a-z]{3})s$| |(?<=[ap])\./g, '');
}

function meaningOf(kind: TermKind, written: string): Pick<Term, 'kind' | 'text'> {
  const text = written.toLowerCase();
  // As a verb it is written without a capital.
  if (written === 'May') return { kind: 'date', text };
  if (isFiller(text)) return { kind: 'filler', text: SUBJECTS[text] ?? text };
  if (kind === 'number') return { kind, text: amountOf(text) };
  if (kind === 'negation') return { kind, text: /n['’]?t$|^cannot$/.test(text) ? 'not' : text };
  if (kind === 'literal') return { kind, text: written };
  return { kind, text: kind === 'sign' || isUnspaced(text) ? text : rootOf(text) };
}

export function termsOf(text: string): Term[] {
  let end = 0;
  return Array.from(text.matchAll(TERM), (match) => {
    const { 0: written, index: at } = match;
    const [kind = 'word'] = PATTERNS[match.slice(1).findIndex(Boolean)] ?? [];
    const opens = end === 0 || /[.!?:\n。！？]/.test(text.slice(end, at));
    end = at + written.length;
    return { ...meaningOf(kind, written), written, at, opens };
  });
}

export const contentOf = (terms: Term[]) => terms.filter(({ kind }) => kind !== 'filler');
