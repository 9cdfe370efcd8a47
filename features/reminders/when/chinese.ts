import {
  type Clock,
  type Day,
  dayAfter,
  daysAhead,
  numericDate,
  type Part,
  type Phrase,
  phrasesOf,
  type Span,
  spanOf,
} from './phrase.ts';

const TRADITIONAL = '點後週禮鐘時個兩號過這現頭裡裏〇';
const SIMPLIFIED = '点后周礼钟时个两号过这现头里里零';
const DIGITS = '零一二三四五六七八九';
const N = String.raw`\d{1,4}|[${DIGITS}两十]{1,4}`;

const NEAR_DAYS = new Map(Object.entries({ 今天: 0, 今日: 0, 明天: 1, 明日: 1, 后天: 2, 大后天: 3 }));
const AHEAD: Record<string, number> = { 这: 0, 本: 0, 今: 0, 下: 1, 明: 1, 下下: 2, 后: 2 };
const PARTS: Record<string, Part> = {
  凌晨: 'small-hours',
  清晨: 'morning',
  早晨: 'morning',
  早上: 'morning',
  上午: 'morning',
  早: 'morning',
  中午: 'midday',
  下午: 'afternoon',
  傍晚: 'evening',
  晚上: 'night',
  夜里: 'night',
  晚: 'night',
};
const UNITS = {
  month: '个月',
  week: '个?(?:周|星期|礼拜)',
  day: '天',
  hour: '个?(?:小时|钟头)',
  minute: '分钟?',
  second: '秒钟?',
};

const WEEKDAY = /^(?:(这|本|下下|下)个?)?(?:周|星期|礼拜)([一二三四五六日天1-7])$/;
const DATE = new RegExp(`^(?:(?:(?:(${N})|([今明后]))年)?(${N})月|(这|本|下下|下)个?月)?(${N})[日号]$`);
const CLOCK = new RegExp(
  `^(${Object.keys(PARTS).join('|')})?(?:(\\d\\d?):(\\d\\d)(?::(\\d\\d))?|(?:差(一刻|(?:${N})分))?(${N})(?:[点时](.*)|(?=[ap]m))) ?([ap]m)?$`,
);

/** Up to 99 in characters, and NaN for what is no number, such as 三四, "three or four". */
function numberOf(text: string): number {
  if (/^\d/.test(text)) return Number(text);
  if (/^(?:零?[零一二三四五六七八九]|两)$/.test(text)) return text === '两' ? 2 : DIGITS.indexOf(text.slice(-1));
  const [whole, tens, ones] = /^([一二三四五六七八九])?十([一二三四五六七八九])?$/.exec(text) ?? [];
  return whole ? 10 * DIGITS.indexOf(tens ?? '一') + DIGITS.indexOf(ones ?? '零') : Number.NaN;
}

function spanIn(text: string): Span | undefined {
  const [, past, terms = '', later] = /^(再?过)?(.+?)([之以]?后)?$/.exec(text) ?? [];
  const plain = terms
    .replace(/^半个?(?:小时|钟头)$/, '30分')
    .replace(/^半分钟$/, '30秒')
    .replace(/^一刻钟$/, '15分')
    .replace(/个半(?:小时|钟头)$/, '小时30分');
  return past || later
    ? spanOf(plain, UNITS, numberOf, String.raw`\d{1,6}(?:\.\d\d?)?|[${DIGITS}两十]{1,3}`)
    : undefined;
}

function dateIn(text: string): Day | undefined {
  const [, year, years, month, months, day] = DATE.exec(text) ?? [];
  if (!day) return numericDate(text);
  const digits = year?.replace(/\D/g, (digit) => String(DIGITS.indexOf(digit)));
  if (digits !== undefined && !/^\d{4}$/.test(digits)) return undefined;
  return {
    kind: 'date',
    day: numberOf(day),
    month: month ? numberOf(month) : undefined,
    year: digits ? Number(digits) : undefined,
    ahead: years ? 'years' : months ? 'months' : undefined,
    by: AHEAD[years ?? months ?? ''],
  };
}

function weekdayIn(text: string): Extract<Day, { kind: 'weekday' }> | undefined {
  const [, week = '', name] = WEEKDAY.exec(text) ?? [];
  if (!name) return undefined;
  return { kind: 'weekday', weekday: '日天'.includes(name) ? 7 : numberOf(name), week: AHEAD[week] };
}

function dayIn(text: string): Day | undefined {
  const near = NEAR_DAYS.get(text);
  if (near !== undefined) return daysAhead(near);
  const [, date = '', bracketed, bare] = /^(.+?[日号])(?:\((.+)\)|(.+))$/.exec(text) ?? [];
  const [dated, named] = [dateIn(date), weekdayIn(bracketed ?? bare ?? '')];
  if (dated?.kind === 'date' && named && named.week === undefined) return { ...dated, weekday: named.weekday };
  return weekdayIn(text) ?? dateIn(text) ?? dayAfter(spanIn(text));
}

/** What follows 点. A lone digit is NaN, as 三点五 is 3:05 to some and 3:50 to others. */
function minutesIn(text: string): number {
  if (/^(?:钟?整?)$/.test(text)) return 0;
  if (/^半钟?$/.test(text)) return 30;
  if (/^[一三]刻$/.test(text)) return text === '一刻' ? 15 : 45;
  const [, number = '', unit] = new RegExp(`^(${N})(分)?$`).exec(text) ?? [];
  return unit || number.length > 1 || number === '十' ? numberOf(number) : Number.NaN;
}

function clockIn(text: string): Clock | undefined {
  if (text === '正午') return { hour: '12', minute: 0, parts: ['pm'] };
  const [whole, part = '', digits, minute, second = 0, before, said = '', rest = '', half] = CLOCK.exec(text) ?? [];
  if (!whole) return undefined;
  const parts = [PARTS[part], half as Part | undefined].filter((each) => each !== undefined);
  if (digits) return { hour: digits, minute: Number(minute), second: Number(second), digital: true, parts };
  const lacking = before ?? /^差(.+)$/.exec(rest)?.[1];
  const minutes = lacking ? -minutesIn(lacking) : minutesIn(rest);
  const hour = /^\d/.test(said) ? said : String(numberOf(said));
  return Number.isNaN(minutes + Number(hour)) || (before && rest) ? undefined : { hour, minute: minutes, parts };
}

/** Every way in which the whole text can be read. It is in lower case, with single spaces. */
export function chinesePhrases(given: string): Phrase[] {
  const text = given
    .replace(/./gu, (character) => SIMPLIFIED[TRADITIONAL.indexOf(character)] ?? character)
    .replace(/[,的]|。$/g, ' ')
    .replace(/ +/g, ' ')
    .replace(/(?<!\d) | (?!\d)/g, '')
    .replace(/^在/, '')
    .replace(/^([今明])(?=[早晚])/, '$1天')
    .replace(/^今夜/, '今天夜里');
  const span = /^(?:现在|马上|立刻|立即)$/.test(text) ? { months: 0, days: 0, ms: 0 } : spanIn(text);
  if (span) return [{ span }];

  const halves = Array.from({ length: text.length + 1 }, (_, cut): [string, string] => [
    text.slice(0, cut),
    text.slice(cut),
  ]).filter(([day, clock]) => !(/\d$/.test(day) && /^\d/.test(clock)));
  return phrasesOf(halves, (day) => dayIn(day.trim()), clockIn);
}
