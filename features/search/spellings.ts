import { isUnspaced, UNSPACED } from '../../platform/text/words.ts';

/** Letters that Unicode does not take apart, and that people type as others. */
const TYPED_AS: Record<string, string> = {
  ...{ ł: 'l', ø: 'o', đ: 'd', ð: 'd', ħ: 'h', ŧ: 't', ı: 'i', ŋ: 'n', ə: 'e', ß: 'ss', æ: 'ae', œ: 'oe', þ: 'th' },
  ...{ ς: 'σ', ґ: 'г', ٱ: 'ا', ى: 'ي', ی: 'ي', ک: 'ك', ة: 'ه', ـ: '' },
};
const OTHER_LETTER = new RegExp(`[${Object.keys(TYPED_AS).join('')}]`, 'g');
/** Elsewhere, as in Devanagari, kana or й, a mark makes another letter. */
const OPTIONAL_MARKS =
  /(?<=[\p{sc=Latin}\p{sc=Greek}\p{sc=Hebrew}\p{scx=Arabic}])\p{M}+|(?<=е)\u0308|(?<=\p{sc=Cyrillic})\u0301|[\u00adʻʼ]/gu;
const EASTERN_DIGIT = /[٠-٩۰-۹]/g;

/** In lower case, without accents, points or ligatures. */
export function plainLetters(text: string): string {
  if (/^\w*$/.test(text)) return text.toLowerCase();
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replace(OPTIONAL_MARKS, '')
    .replace(OTHER_LETTER, (letter) => TYPED_AS[letter] ?? letter)
    .replace(EASTERN_DIGIT, (digit) => String(digit.charCodeAt(0) % 16))
    .normalize('NFC');
}

let spellings: Map<string, string> | undefined;

/** The characters whose plain letters these are. */
function spellingsOf(plain: string): string {
  if (!spellings) {
    spellings = new Map();
    for (const [first, last] of [
      [0x30, 0x6ff],
      [0x1e00, 0x1fff],
      [0xfb00, 0xfb06],
      [0xff10, 0xff5a],
    ] as const) {
      for (let code: number = first; code <= last; code++) {
        const character = String.fromCharCode(code);
        const key = plainLetters(character);
        if (/[\p{L}\p{Nd}]/u.test(character)) spellings.set(key, (spellings.get(key) ?? '') + character);
      }
    }
  }
  return spellings.get(plain) ?? '';
}

// These patterns are for Postgres. They name each character, since its classes and cases depend on the server's locale.
const MARKS = String.raw`[\u00ad\u02bb\u02bc\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670]*`;
const LETTERS = String.raw`0-9A-Za-z\u00c0-\u02af\u0370-\u05f2\u0620-\u0669\u1e00-\u1fff`;
const GAP = String.raw`(?:[^${LETTERS}\u0900-\u1dff\u3040-\ud7ff]|&#?[0-9A-Za-z]+;)`;
export const [WORD_START, WORD_END] = [`(?:^|[^${LETTERS}])`, `(?:$|[^${LETTERS}])`];

/** Matches plain letters in any of their spellings. */
export function lettersPattern(plain: string): string {
  const one = (letter: string) => {
    if (/[\p{L}\p{N}\p{M}]/u.test(letter)) return spellingsOf(letter) ? `[${spellingsOf(letter)}]${MARKS}` : letter;
    return `\\${letter}`;
  };
  return plain.replace(/ss|ae|oe|th|f[fil]|./gu, (letters) => {
    const each = Array.from(letters, one);
    return each.length > 1 ? `(?:${each.join('')}|[${spellingsOf(letters)}])` : each.join('');
  });
}

const PHRASE_WORD = new RegExp(String.raw`${UNSPACED}|[[\p{L}\p{N}\p{M}]--${UNSPACED}]+(?:\+\+|#)?`, 'gv');

/** Matches a phrase's words in a row, whatever their case and accents, and the punctuation or markup between them. */
export function phrasePattern(phrase: string): string {
  const words = plainLetters(phrase).match(PHRASE_WORD) ?? [];
  const gapBefore = (word: string, at: number) => {
    if (at === 0) return isUnspaced(word) ? '' : WORD_START;
    return GAP + (isUnspaced(word + words[at - 1]) ? '*' : '+');
  };
  const end = isUnspaced(words.at(-1) ?? '') ? '' : WORD_END;
  return words.map((word, at) => gapBefore(word, at) + lettersPattern(word)).join('') + end;
}
