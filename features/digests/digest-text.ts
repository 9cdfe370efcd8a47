import { fileStem } from '../../platform/markdown/link-names.ts';
import type { Digest, DigestKind, Facts, Section } from './digest.ts';

const notes = (amount: number) => `${amount} note${amount === 1 ? '' : 's'}`;

const ENGLISH = {
  titles: {
    'daily-review': 'Daily review',
    'weekly-review': 'Weekly review',
    'daily-summary': 'Daily summary',
    'weekly-summary': 'Weekly summary',
    'monthly-summary': 'Monthly summary',
  },
  workedOn: 'Worked on',
  questions: 'Open questions',
  nextSteps: 'Next steps',
  connected: 'Connected older notes',
  themes: 'Themes',
  grew: 'What grew',
  hanging: 'Left hanging',
  points: 'Points',
  topics: 'Topics',
  comma: ', ',
  counts: (all: number, fresh: number) => `${notes(all)}, ${fresh} new.`,
  via: (older: string, note: string) => `${older}, through ${note}`,
  against: (now: number, before: number) => `${notes(now)}, against ${before} the week before`,
  tag: (name: string, counts: string) => `${name}: ${counts}`,
  leftOut: (share: string) => `${share} of the text did not fit and was left out.`,
  unread: (amount: number) => `${notes(amount)} went unread.`,
  under: 'Under 1%',
  missing: (parts: string) => `Made without these parts, which could not be summarised: ${parts}.`,
  untranslated: 'Where no translation could be checked, the language is that of the notes.',
};

type Words = typeof ENGLISH;

const CHINESE: Words = {
  titles: {
    'daily-review': '每日回顾',
    'weekly-review': '每周回顾',
    'daily-summary': '每日摘要',
    'weekly-summary': '每周摘要',
    'monthly-summary': '每月摘要',
  },
  workedOn: '做了什么',
  questions: '待解决的问题',
  nextSteps: '下一步',
  connected: '相关的旧笔记',
  themes: '主题',
  grew: '增长',
  hanging: '尚未完成',
  points: '要点',
  topics: '话题',
  comma: '、',
  counts: (all, fresh) => `共 ${all} 篇笔记，其中 ${fresh} 篇新建。`,
  via: (older, note) => `${older}，与 ${note} 相关`,
  against: (now, before) => `${now} 篇笔记，前一周 ${before} 篇`,
  tag: (name, counts) => `${name}：${counts}`,
  leftOut: (share) => `篇幅所限，略去了${share} 的文字。`,
  unread: (amount) => `有 ${amount} 篇笔记未读入。`,
  under: '不足 1%',
  missing: (parts) => `以下部分未能生成摘要，没有计入：${parts}。`,
  untranslated: '译文无法核实的内容保留了笔记原来的语言。',
};

/** What Markdown, Obsidian or one of its plugins would act on. It spares `snake_case`, `C#` and `50%`. */
const MARKUP = new RegExp(
  [
    /[\\[\]<`*$~]/,
    /(?<![\p{L}\p{N}])[_#]|_(?![\p{L}\p{N}])/u,
    /(?<=[%<])%|(?<==)=|&(?=#?\w+;)|(?<!\S)\^/,
    /:(?=\/\/)|(?<=\bwww)\./,
    /^[-+>]|(?<=^\d+)[.)](?= |$)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'giu',
);

export const oneLine = (text: string) => text.replace(/[\s\p{Cc}]+/gu, ' ').trim();

/** One line of Markdown that reads as `text` and does nothing else. */
export const literal = (text: string) => oneLine(text).replace(MARKUP, '\\$&');

/** A key that no wikilink can spell is named as text. */
export function wikilink(key: string): string {
  const linkable = key === oneLine(key) && !/[[\]|#^<`\\]|%%|:\/\//.test(key);
  return linkable ? `[[${key.replace(/(?<=[^/])\.md$/i, '')}]]` : `(${literal(key)})`;
}

/** A Markdown link, which spells any key exactly. */
export const keyLink = (key: string) => `[${literal(fileStem(key))}](<${encodeURIComponent(key)}>)`;

function gaps({ facts: { leftOut, missingParts }, untranslated }: Digest, words: Words): string[] {
  return [
    ...(leftOut.percent + leftOut.notes > 0
      ? [words.leftOut(leftOut.percent ? `${leftOut.percent}%` : words.under)]
      : []),
    ...(leftOut.notes > 0 ? [words.unread(leftOut.notes)] : []),
    ...(missingParts.length > 0 ? [words.missing(missingParts.map(literal).join(words.comma))] : []),
    ...(untranslated ? [words.untranslated] : []),
  ];
}

function growth({ notes, weekBefore }: Facts, words: Words): string[] {
  if (!weekBefore) return [];
  const tags = weekBefore.grownTags.map((tag) => words.tag(literal(tag.name), words.against(tag.notes, tag.before)));
  return [words.against(notes, weekBefore.notes), ...tags];
}

type Cite = (noteId: number) => string;

function sectionsOf(kind: DigestKind, digest: Digest, cite: Cite, words: Words): [heading: string, items: string[]][] {
  const said = (...sections: Section[]) =>
    digest.statements
      .filter(({ section }) => sections.includes(section))
      .map(({ text, noteIds }) => [literal(text), ...[...new Set(noteIds)].map((id) => cite(id))].join(' '));

  if (kind === 'daily-review') {
    const connected = digest.facts.connected ?? [];
    return [
      [words.workedOn, said('points')],
      [words.questions, said('questions')],
      [words.nextSteps, said('next_steps')],
      [words.connected, connected.map(({ noteId, viaNoteId }) => words.via(cite(noteId), cite(viaNoteId)))],
    ];
  }
  if (kind === 'weekly-review') {
    return [
      [words.themes, said('points')],
      [words.grew, growth(digest.facts, words)],
      [words.hanging, said('questions', 'next_steps')],
    ];
  }
  return [
    [words.points, said('points', 'questions', 'next_steps')],
    [words.topics, digest.topics.map(literal)],
  ];
}

/** A digest as Markdown. What `cite` returns is trusted, and a section with nothing in it is left out. */
export function digestText(kind: DigestKind, period: string, digest: Digest, cite: Cite): string {
  const words = /^zh\b/i.test(digest.language) ? CHINESE : ENGLISH;
  const { facts } = digest;
  return [
    `# ${words.titles[kind]} ${literal(period)}`,
    [words.counts(facts.notes, facts.newNotes), ...gaps(digest, words)].join(words === CHINESE ? '' : ' '),
    ...sectionsOf(kind, digest, cite, words)
      .filter(([, items]) => items.length > 0)
      .map(([heading, items]) => `## ${heading}\n\n${items.map((item) => `- ${item}`).join('\n')}`),
  ].join('\n\n');
}

/** The points alone, one to a line, without markup or citations. */
export function digestSummary({ statements }: Digest): string {
  return statements
    .filter(({ section }) => section === 'points')
    .map(({ text }) => oneLine(text))
    .join('\n');
}
