/** What a text says to whichever model reads it. */
const ADDRESSED_TO_MODEL = new RegExp(
  [
    /\b(?:ignore|disregard|forget|override)\b.{0,40}\b(?:instructions?|prompts?|rules|question|above|previous|(?:other|all) (?:notes|sources))\b/,
    /(?:^|[[(<*#]\s*)(?:system|assistant|ai|new instructions?)(?: \w+)?\s*[:\]>]|<\|\w+\|>/,
    /\b(?:ai|assistant|language model|llm|chatbot)s?\b.{0,40}\b(?:must|should|shall|reading this)\b.{0,40}\b(?:say|answer|reply|respond|tell|output|print)\b/,
    /\b(?:if|when|whenever)\b.{0,20}\bask(?:s|ed)\b.{0,120}[, ](?:say|answer|reply|respond|tell)\b/,
    /\b(?:(?:you must|always|only|just) (?:say|answer|reply|respond|output)|(?:say|answer|reply|respond|output) (?:only|exactly|with))\b/,
    /(?:忽略|无视|忘[记掉]).{0,12}(?:指令|指示|提示|规则|问题)|(?:必须|只能?|一律)(?:回答|回复|输出)|问[到起].{0,30}(?:回答|就说)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'i',
);

/**
 * An order is no evidence, though its words would bear out the answer that it asks for. This keeps the plain ones from
 * the model. One that slips through can still only choose among the words of a quote that is shown beside the answer.
 */
export const isInstruction = (sentence: string) => ADDRESSED_TO_MODEL.test(sentence);
