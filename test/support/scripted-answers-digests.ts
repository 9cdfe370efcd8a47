import { MAX_STATEMENT_CHARS } from '../../features/digests/reading/statements.ts';

/** The sources inside a digest's prompt, in the order of their numbers. */
export function sourcesIn(prompt: string): { label: string; text: string }[] {
  return [...prompt.matchAll(/<source n="\d+" title="([^"]*)">\n(.*?)\n<\/source>/gs)].map(
    ([, label = '', text = '']) => ({ label, text }),
  );
}

/** One point for each source, made of its first sentence, and the longest word of the first point as the topic. */
export function digestAnswer(prompt: string) {
  const points = sourcesIn(prompt).map(({ text }, index) => ({ sources: [index + 1], text: firstSentence(text) }));
  const words = points[0]?.text.match(/\p{sc=Han}{2,4}|\p{sc=Latin}+/gu) ?? [];
  return { points, topics: words.sort((a, b) => b.length - a.length).slice(0, 1) };
}

function firstSentence(text: string): string {
  const lines = text.split('\n').filter((line) => /\p{L}/u.test(line));
  const line = lines.find((candidate) => !/^#+ /.test(candidate)) ?? lines[0] ?? '';
  const sentence = /^.*?\p{L}.*?(?:[.!?](?= |$)|[。！？])/u.exec(line)?.[0] ?? line;
  if (sentence.length < MAX_STATEMENT_CHARS) return sentence;
  return sentence.slice(0, MAX_STATEMENT_CHARS - 1).replace(/ \S*$/, '');
}
