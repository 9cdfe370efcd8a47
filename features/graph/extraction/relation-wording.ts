import { plainText } from '../../../platform/markdown/plain-text.ts';
import { fold } from '../../../platform/text/fold.ts';
import { addsNegation } from '../../../platform/text/support.ts';

const MADE = `creat|found|develop|design|invent|direct|produc|compos|publish|record|author|launch|establish|propos|coin|\
introduc|releas|perform|paint|manufactur|maintain`;
const MADE_IN_CHINESE = '创[建立办作造]|发明|设计|开发|提出|编写|[写著]了|建立|制作';
/** What may stand between a verb and the name that it leads to. */
const FEW_WORDS = String.raw`(?: [\p{L}\p{N}'-]+){0,4}`;

const ending = (english: string, chinese: string) =>
  new RegExp(String.raw`(?:\b(?:${english})(?: the| an?)?|(?:${chinese})(?:了|一[个种款名位])?)$`, 'u');

/** How the words between two names end when they state a relation: of the first name to the second, and the other way. */
const WORDINGS: Record<string, [forward: RegExp, backward?: RegExp]> = {
  is_a: [
    ending(`(?:is|are|was|were|as) an?${FEW_WORDS}|are|is|(?:kind|type|form)s? of|(?<=, )an?`, '是|成为|作为'),
    ending('such as|like|called|named', '例如|比如'),
  ],
  part_of: [
    ending('(?:part|member|component|module|division|subset|subsidiary|branch)s? of|belong(?:s|ed)? to', '属于'),
    ending('includ(?:es?|ed|ing)|contains?|comprises?|consists? of', '包[括含]'),
  ],
  uses: [
    ending(`us(?:es?|ing)${FEW_WORDS}|used|(?:built|runs?) (?:with|on)|written in|powered by`, '[使采利]?用'),
    ending('used (?:by|in)|powers', '用于'),
  ],
  depends_on: [
    ending('(?:depend(?:s|ed|ent)?|rel(?:y|ies|ied)|based) (?:up)?on|needs?|requires?', '依赖于?|需要|基于|取决于'),
    ending('(?:needed|required) (?:by|for)', '支撑'),
  ],
  causes: [
    ending('cause[sd]?|(?:leads?|led) to|result(?:s|ed)? in|triggers?', '导致|引[起发]|造成'),
    ending('caused by|due to|because of|results? from', '由于|因为|源于'),
  ],
  contradicts: [ending('contradicts?|conflicts? with|opposes?|refutes?|unlike|contrary to', '反驳|反对|违背')],
  created_by: [
    ending(`(?:(?:${MADE})ed|made|built|written)${FEW_WORDS} by${FEW_WORDS}|(?<=^|is an? .*)by${FEW_WORDS}`, '由'),
    ending(
      `(?:${MADE})(?:ed|e?s)|made|built|wrote|(?:author|creator|founder|inventor) of`,
      `(?:${MADE_IN_CHINESE})的?`,
    ),
  ],
  located_in: [ending('in|at|inside|within', '位于|坐落[于在]|在')],
};

/**
 * Whether the words between two names state this relation, and which way it then runs. A small model picks types
 * almost at random, and turns them round.
 */
export function directionOf(relation: string, between: string): 'forward' | 'backward' | undefined {
  const words = fold(plainText(between).replace(/[[\]*_`"“”「」《》]/g, ''));
  // Another sentence may well have another subject.
  if (addsNegation(words, '') || /[.!?;] |[。！？；]/.test(words)) return undefined;
  // As in "Lyon, France".
  if (relation === 'located_in' && words === ',') return 'forward';
  const [forward, backward] = WORDINGS[relation] ?? [];
  if (backward?.test(words)) return 'backward';
  return forward?.test(words) ? 'forward' : undefined;
}
