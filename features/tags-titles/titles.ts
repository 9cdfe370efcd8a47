import { fold } from '../../platform/text/fold.ts';
import { readWrittenDate } from '../../platform/time/written-date.ts';

export interface FoundTitle {
  title: string;
  origin: 'heading' | 'file-name';
}

/** Only these are cut off, because a key need not have one: `Node.js` and `user.timezone` are whole names. */
const EXTENSION = /\.(?:excalidraw\.md|md|markdown|mdx|txt|text|org|rst|html?|pdf|docx?|xlsx?|csv|json|canvas)$/i;

/** What editors, cameras and agents call a thing that nobody named. */
const PLACEHOLDERS = new Set(
  `untitled unnamed new note notes document doc file page text draft copy of temp tmp index readme default memo
  memory mem msg message entry item record chunk fact id uuid session scan img image pasted screenshot drawing at am pm
  未命名 无标题 無標題 無題 新建 新 笔记 筆記 文档 文本 文件 页面 草稿 副本 记忆`.split(/\s+/),
);
const UNSPACED_PLACEHOLDER = new RegExp([...PLACEHOLDERS].filter((word) => /\p{sc=Han}/u.test(word)).join('|'), 'g');

const UUID = /[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}/gi;
const PERIOD = /^(?:19|20)\d\d-(?:w[0-5]\d|q[1-4]|0[1-9]|1[0-2])$/i;

/** A note's title where no model is needed: its heading, else a file name that tells what it is. */
export function titleFrom({ key, heading }: { key: string; heading: string | null }): FoundTitle | undefined {
  const written = heading?.trim();
  if (written && !isPlaceholder(written)) return { title: written, origin: 'heading' };

  const name = key
    .slice(key.lastIndexOf('/') + 1)
    .replace(EXTENSION, '')
    .normalize('NFC')
    .trim();
  if (namesPeriod(name)) return { title: name, origin: 'file-name' };
  const title = readable(name);
  return isTelling(title) ? { title, origin: 'file-name' } : undefined;
}

/** A template copies the file's name into the heading, and a template that never ran leaves its own code there. */
function isPlaceholder(heading: string): boolean {
  return (
    /^(?:(?:untitled|未命名|无标题)[\s\d]*|\{\{.*\}\}|<%.*%>)$/i.test(heading) || !/[\p{L}\p{N}\p{So}]/u.test(heading)
  );
}

/** People know a daily or weekly note by its date. With a time of day, or as bare digits, a date is only a stamp. */
function namesPeriod(name: string): boolean {
  if (PERIOD.test(name)) return true;
  const numbers = name.match(/\d+/g) ?? [];
  const isDay = numbers.length <= 3 && numbers.every(({ length }) => length <= 4);
  const date = isDay && readWrittenDate(name, 'UTC');
  return date instanceof Date || date === 'ambiguous';
}

/** Drops ids, and spaces out a slug. A name with spaces or capitals keeps its hyphens: `Diffie-Hellman`. */
function readable(name: string): string {
  const bare = name.replace(UUID, '').replace(/^\d{12,14}(?=[\s_-])/, '');
  const spaced = bare.replaceAll('_', ' ');
  const isSlug = !/[\s\p{Lu}]/u.test(bare);
  return (isSlug ? spaced.replace(/(?<!\d)-|-(?!\d)/g, ' ') : spaced)
    .replace(/\s+/g, ' ')
    .replace(/^[ :-]+|[ :-]+$/g, '');
}

function isTelling(name: string): boolean {
  return name
    .split(/[^\p{L}\p{N}\p{M}]+/u)
    .filter((word) => !isRandom(word))
    .flatMap(
      (word) =>
        fold(word)
          .replace(UNSPACED_PLACEHOLDER, ' ')
          .match(/\p{L}[\p{L}\p{M}]*/gu) ?? [],
    )
    .some((word) => !PLACEHOLDERS.has(word));
}

/** A hash, a timestamp or a generated id. Names with digits, such as `S3`, `ed25519` and `i18n`, are none. */
function isRandom(word: string): boolean {
  if (!/^[a-z\d]+$/i.test(word)) return false;
  const digitRuns = word.match(/\d+/g)?.length ?? 0;
  return (
    /^[a-z]\d+$/.test(word) ||
    /^\d+(?:t\d+)?z?$/i.test(word) ||
    (/^[\da-f]+$/i.test(word) && digitRuns >= (word.length >= 8 ? 1 : 2) && word.length >= 6) ||
    (word.length >= 8 && digitRuns >= 3) ||
    (word.length >= 16 && digitRuns >= 2)
  );
}
