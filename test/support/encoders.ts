import { BUILT_IN_MODEL } from '../../models/encoders/catalogue.ts';
import type { Encoders } from '../../models/encoders/encoders.ts';
import { fetchParts } from '../../models/encoders/files.ts';
import { windowsOf } from '../../models/encoders/windows.ts';
import { readSettings } from '../../workers/settings.ts';
import { wordVector } from './scripted-vectors.ts';

const WINDOW_WORDS = 100;
const wordsOf = (text) => text.toLowerCase().match(/\p{sc=Han}|[\p{L}\p{N}]{3,}/gu) ?? [];

function unitVectorOf(text) {
  const vector = wordVector(BUILT_IN_MODEL, text);
  const length = Math.hypot(...vector);
  return Float32Array.from(vector, (part) => part / length);
}

/** Texts are near, and a passage answers a query, when they share words. Set `away` to an error to fail every call. */
export function scriptedEncoders() {
  const answer = async (kind, texts, each) => {
    if (encoders.away) throw encoders.away;
    encoders.calls.push({ kind, texts });
    return texts.map(each);
  };
  const encoders: Encoders & { away?: any; calls: any[] } = {
    calls: [],
    embed: (texts) => answer('embed', texts, unitVectorOf),
    embedWindows: (texts) =>
      answer('embed', texts, (text) =>
        windowsOf(text, wordsOf, WINDOW_WORDS).map((words) => unitVectorOf(words.join(' ') || text)),
      ),
    rerank: (query, passages) =>
      answer('rerank', passages, (passage) => {
        const [asked, read] = [wordsOf(query), wordsOf(passage)];
        return (20 * asked.filter((word) => read.includes(word)).length) / (asked.length || 1) - 10;
      }),
    obstacle: () => encoders.away,
    fetch: async () => {},
    stop() {},
  };
  return encoders;
}

/** Puts the real encoders into the machine's cache, unless they are there. */
export async function fetchRealEncoders() {
  const settings = readSettings({ HF_ENDPOINT: process.env.HF_ENDPOINT });
  for (const role of ['embedder', 'reranker'] as const) await fetchParts(settings, role, new AbortController().signal);
}
