import fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, it } from 'vitest';
import { decodeText } from '../../platform/text/decode-text.ts';

const UNICODE = ['utf-16le', 'utf-16be', 'utf-32le', 'utf-32be'];
const NOTES = [
  '# Tea\n\nOolong is rolled.\n',
  '# 乌龙茶\n\n半发酵的茶，产于福建。\n',
  '今天我们在山上喝了一杯很好的茶',
];

it.each(['utf-8', ...UNICODE])('reads %s with a byte-order mark and says nothing', (encoding) => {
  for (const text of NOTES) {
    const saved = iconv.encode(text.replaceAll('\n', '\r\n'), encoding, { addBOM: true });
    expect(decodeText(saved)).toEqual({ text, warnings: [] });
  }
});

it.each([
  ...UNICODE.flatMap((encoding) => NOTES.map((text) => [encoding, text])),
  ...['你好', '知识图谱', '# 笔记\n用React写的', ...NOTES.slice(1)].map((text) => ['gbk', text]),
  ['gb18030', '今天很开心😀，明天继续。'],
  ['big5', '烏龍茶是半發酵的茶。'],
  ['shift_jis', 'お茶を飲みます。'],
  ['euc-jp', '今日はお茶を飲みます。'],
  ['euc-kr', '오늘은 날씨가 좋아서 친구와 함께 차를 마시고 있습니다.'],
  ...[
    'café',
    'it’s',
    'Grüße aus München',
    'She said “the tea is £3” – and left…',
    'A ação começa à noite, depois da reunião.',
  ].map((text) => ['cp1252', text]),
  ['cp1251', 'Привет, мир'],
  ['cp1251', '# Чай\nСегодня мы пили чай и говорили о книгах.'],
  ['koi8-r', 'Сегодня мы пили чай и говорили о книгах.'],
  ['cp1250', 'Dzisiaj piliśmy herbatę i rozmawialiśmy o książkach, które są na półce w pokoju.'],
])('guesses %s for %j, and says that it guessed', (encoding, text) => {
  expect(decodeText(iconv.encode(text, encoding))).toEqual({ text, warnings: [expect.stringMatching(/read as/)] });
});

it('keeps UTF-8 that was cut short, and says so', () => {
  expect(decodeText(Buffer.from('半发酵的茶').subarray(0, -1))).toEqual({
    text: '半发酵的\ufffd',
    warnings: [expect.stringMatching(/not valid UTF-8/)],
  });
});

it.each(['\ufeff', '<?xml version="1.0" encoding="utf-8"?>', '<meta charset="utf-8">'])(
  'loses only the stray byte of a file that says %j',
  (head) => {
    const bytes = Buffer.concat([Buffer.from(`${head}乌龙茶 it`), Buffer.from([0x92]), Buffer.from('s')]);
    const { text, warnings } = decodeText(bytes);
    expect([text.slice(-8), warnings.length]).toEqual(['乌龙茶 it\ufffds', 1]);
  },
);

it('heeds a declared charset where a guess would be wrong', () => {
  const text = '<meta charset="koi8-r">я';
  expect(decodeText(iconv.encode(text, 'koi8-r'))).toEqual({ text, warnings: [] });
  expect(decodeText(iconv.encode('я', 'koi8-r'), 'text/xml; charset=koi8-r')).toEqual({ text: 'я', warnings: [] });
  expect(decodeText(Buffer.from('\x1b$B$*Cc\x1b(B'), 'text/xml; charset=ISO-2022-JP').text).toBe('お茶');
});

it.each(['Use `<meta charset="gbk">` for 茶.', '# coding: latin-1\ncafé', 'GIF89a é', `${'a '.repeat(150_000)}茶`])(
  'leaves UTF-8 as it is, whatever it quotes and however late it shows (%#)',
  (text) => expect(decodeText(Buffer.from(text))).toEqual({ text, warnings: [] }),
);

it.each(['a\0b\rc\n', 'ab\r\nc\n\0\0\0\0\0\0\0\0\0'])('drops the NULs of %j with a warning', (text) => {
  expect(decodeText(Buffer.from(text))).toEqual({ text: 'ab\nc\n', warnings: [expect.stringMatching(/NUL/)] });
});

it('makes text that Postgres takes of any bytes', () => {
  const property = fc.property(fc.uint8Array({ maxLength: 60 }), (bytes) => {
    expect(decodeText(bytes).text).not.toMatch(/[\0\r\p{Surrogate}]/u);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

it('leaves clean UTF-8 as it is', () => {
  const property = fc.property(fc.string({ unit: 'grapheme' }), (text) => {
    expect(decodeText(Buffer.from(text))).toEqual({ text, warnings: [] });
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
