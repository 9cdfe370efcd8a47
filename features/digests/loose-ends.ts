/** What a writer leaves open: something that they do not know, or something that they mean to do. */
export type LooseEnd = 'question' | 'intention';

const SIGNS: Record<LooseEnd, RegExp> = {
  question:
    /\?(?![\w=&.])|？|\b(?:open questions?|not sure|unsure|unclear|undecided|wonder(?:ing)?|tbd|(?:do not|don['’]t) know)\b|^\W*questions?\W*$|不确定|不清楚|不知道|没想好|待定|待确认|疑问/i,
  intention: new RegExp(
    [
      /\[ \]|\b(?:todo|to-do|fixme|next steps?|action items?|follow[ -]up|remember to|don['’]t forget)\b/,
      /\b(?:i|we)(?:['’]ll| (?:still |also |really )?(?:will|should|must|(?:need|have|want|plan|intend|hope) to))\b/,
      /\b(?:i['’]m|i am|we['’]re|we are) (?:going|planning) to\b|\b(?:tomorrow|next (?:week|month))\b/,
      /^\W*(?:(?:still )?(?:need|have|want|plan) to|must|should)\b|^\W*(?:to do|next|tasks)(?::|\W*$)/,
      /待办|待辦|下一步|接下来要|打算|计划[:：在于把]|准备[去把在]|明天|下周|下个月|记得|别忘|还[需要得]|还没|尚未|我们?(?:需?要|得|想|应该|计划)/,
    ]
      .map(({ source }) => source)
      .join('|'),
    'i',
  ),
};

const DONE = /^[\s>]*(?:[-*+]|\d+[.)]) +\[[^\s\]]\]/;
const UNCHECKED = /^[\s>]*(?:[-*+]|\d+[.)]) +\[ \]/;
const LIST_ITEM = /^[\s>]*(?:[-*+]|\d+[.)]) /;
const LEAD_IN = /^#+ |[:：]$/;
const SENTENCE_END = /(?<=[.!?])\s+|(?<=[。！？])/;

/** The sentences of a text that leave something open, and the list items under a line that announces such. */
export function looseEnds(text: string, kind: LooseEnd): string[] {
  const sign = SIGNS[kind];
  const found: string[] = [];
  let announced = false;
  for (const line of text.split('\n').map((line) => line.trim())) {
    if (!line || DONE.test(line)) continue;
    if (!LIST_ITEM.test(line)) announced = LEAD_IN.test(line) && sign.test(line);
    else if (announced || (kind === 'intention' && UNCHECKED.test(line))) {
      found.push(line);
      continue;
    }
    // A heading that asks is answered by the text below it.
    if (!announced && !/^#+ /.test(line))
      found.push(...line.split(SENTENCE_END).filter((sentence) => sign.test(sentence)));
  }
  return found;
}
