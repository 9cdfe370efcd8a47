import { addsNegation } from '../../../platform/text/support.ts';
import { isEnglishWord } from '../names/english-words.ts';
import { isEntityName } from '../names/entity-names.ts';
import { seenText } from '../names/marked.ts';
import type { Span } from '../names/mentions.ts';
import type { Mention } from '../names/names.ts';
import { quoter, type Sentence, sentencesOf } from '../names/quotes.ts';
import { entityKey, GENERIC_KIND } from './extraction.ts';
import { RELATED, WORDINGS, type Wording } from './relation-wording.ts';

/** A relation that the wording of a sentence suggests. It is believed once the model confirms it. */
export interface Claim {
  /** Null where the note speaks of its own subject or its writer. */
  source: Mention | null;
  relation: string;
  target: Mention;
  quote: string;
}

export const MAX_CLAIMS = 8;

/** Stands for a name in a sentence's outline. */
const NAME = '\ufffc';
const FILLER = `(?: ?(?:(?:is|are|was|were|has|have|had|been|also|now|still|just|then|first|later|[a-z]{3,}ly)\\b|an? |the |\
现在|目前|已经?|最近|一直|主要|比较|[也还都就则更最很曾]))* ?`;
const lead = (pattern: string) => new RegExp(`${pattern}${FILLER}$`, 'i');
const DIRECT = lead(`${NAME}(?:, (?:an?|the|my|our) [^,${NAME}]+,)?`);
const RELATIVE = lead(`${NAME},? (?:who|which|that)`);
const CONJOINED = lead('(?:\\b(?:and|but)|[，]|并且?)');
const PRONOUN = lead('(?:^|[;；] ?|, |\\band )(?:she|he|it|她|他|它)');
const WRITER = lead('(?:^|[,，] ?|\\b(?:so|and|today) )(?:i|we|我们?)');
const NO_SUBJECT = lead('^');
/** "X is a small", up to where a further clause begins. */
const DEFINITION = new RegExp(
  `^[^${NAME}]{0,12}${NAME}(?:,[^.]*?,)? (?:is|was|are) (?:an?|the|one) (?!.*\\b(?:that|which|who|whose|where|when|because)\\b)`,
  'i',
);
const ACTS = /^ (?:(?:also|now|still) )?(?:[a-z]+(?:s|ed)|chose|met|wrote)\b/;
/** A subject and its verb, with no further clause before the name that follows. */
const PREDICATE = new RegExp(
  `^(?:(?:[Tt]he )?${NAME}(?:,[^.]*?,|,(?= (?:is|was) ))?|She|He|It) (?:(?:is|was|are) (?:an?|the|one) (?!.*(?:\\b(?:that|which|who|whose|where|when|because)\\b|[;:]))|(?:(?:is|was|has) )?[a-z]{2,}(?:s|ed)\\b(?: [a-z]+){0,3} $)`,
);
const IN_A_PHRASE = new RegExp(
  `(?:\\b(?:of|from|at|in|on|with|by|for|to)(?: the)? |[的在从] ?)${NAME}[^${NAME}]*$`,
  'i',
);
const IN_A_LIST = /^(?:,? and |, | ?[、和与] ?)(?:the )?$/;
const UNSURE = /\?|？|\b(?:if|whether|unless|would|could|might|should|suppose|maybe|used to)\b|如果|假如|是否|可能/i;
/** What somebody prefers or decides on is seldom a name. */
const CHOICE =
  /(?<=\b(?:prefers?|decided (?:on|to use)|chose|opted for) )(?!to\b|using\b|the\b|an?\b)[a-z][\w-]+(?: [a-z][\w-]+){0,2}?(?=[.,;!]|$| (?:over|to|for|in|on|when|because|and|as|instead|with)\b)|(?<=(?:喜欢|偏[好爱])[喝吃用]?)(?![喝吃用])\p{sc=Han}{2,4}(?=[。，]|$)/gu;
const TOOL = /(?<=\b(?:uses|depends on|switched to) )[a-z][a-z\d]{2,}\b(?![-_])/g;

/** The things in small letters that a sentence makes the object of a choice. */
function choicesIn(seen: string, sentence: Span, named: Mention[], quoteAround: (span: Span) => string | undefined) {
  const text = seen.slice(sentence.start, sentence.end).trimEnd();
  const tools = [...text.matchAll(TOOL)].filter(([word]) => !isEnglishWord(word));
  return [...text.matchAll(CHOICE), ...tools].flatMap(({ 0: label, index }): Mention[] => {
    const [start, end] = [sentence.start + index, sentence.start + index + label.length];
    const quote = quoteAround({ start, end });
    if (!quote || !isEntityName(label) || named.some((other) => other.start < end && start < other.end)) return [];
    return [{ start, end, key: entityKey(label), label, kind: GENERIC_KIND, quote, foundBy: 'model', doubtful: true }];
  });
}

const withoutMarkup = (text: string) => text.replace(/\]\(\0*\)|[\0[\]*_`|"“”「」《》]|==/g, '').replace(/\s+/g, ' ');
const withoutAsides = (outline: string) => outline.replace(/ ?[(（][^()（）]*[)）]/g, '');

/** Who or what the words before a wording speak of. Undefined when that is not plain. */
function subjectOf(
  words: string,
  { relation, describes }: Wording,
  { nearest, topic, earlier }: Record<'nearest' | 'topic' | 'earlier', Mention | null | undefined>,
): Mention | null | undefined {
  if (RELATIVE.test(words)) return nearest;
  if (describes && DEFINITION.test(words)) return topic;
  if (DIRECT.test(words)) return IN_A_PHRASE.test(words) && !describes ? undefined : nearest;
  if (PRONOUN.test(words)) return topic ?? earlier;
  if (WRITER.test(words)) return relation === 'decided' || relation === 'prefers' ? null : undefined;
  if (NO_SUBJECT.test(words))
    return /^(?:works_|lives_|born_|reports_|prefers|decided)/.test(relation) ? null : undefined;
  return CONJOINED.test(words) ? topic : undefined;
}

/** The relations that a chunk's sentences may state between its mentions, in English and Chinese. */
export function claimsIn(chunk: string, mentions: Mention[]): Claim[] {
  const seen = seenText(chunk);
  const quoteAround = quoter(chunk);
  const claims = new Map<string, Claim>();
  let previous: (Sentence & { topic: Mention | null | undefined }) | undefined;

  for (const sentence of sentencesOf(chunk)) {
    const inside = mentions.filter(({ start }) => sentence.start <= start && start < sentence.end);
    const all = [...inside, ...choicesIn(seen, sentence, inside, quoteAround)].sort((a, b) => a.start - b.start);
    if (all.length === 0 && !previous?.topic) continue;
    const gaps = [...all, { start: sentence.end }].map(({ start }, at) =>
      withoutMarkup(seen.slice(all[at - 1]?.end ?? sentence.start, start)),
    );
    const earlier = previous?.block === sentence.block ? previous.topic : undefined;
    const opening = gaps[0] ?? '';
    const opensWithName = /^(?:the |(?:my|our) [a-z]+,? |[a-z]+\. |我的?(?:同事|朋友) ?)?$/i.test(opening);
    const acts = (at: number) => !all[at]?.doubtful || ACTS.test(gaps[at + 1] ?? '');
    let topic =
      opensWithName && acts(0) ? all[0] : /^(?:(?:she|he|it)\b|[她他它](?!们))/i.test(opening) ? earlier : undefined;
    let last: { subject: Mention | null; wording: Wording; object: Mention } | undefined;
    let nearest: Mention | undefined;

    function claim(subject: Mention | null, { relation, backward }: Wording, object: Mention) {
      const [source, target] = backward ? [object, subject] : [subject, object];
      const quote = quoteAround({ start: (subject ?? object).start, end: object.end });
      if (!target || !quote || source?.key === target.key) return;
      // A pair has one relation, and a stated one goes before `related_to`.
      const name = [source?.key, target.key].sort().join('\n');
      const held = claims.get(name)?.relation;
      if (!held || (held === RELATED.relation && relation !== held))
        claims.set(name, { source, relation, target, quote });
    }

    for (const [at, object] of UNSURE.test(gaps.join(' ')) ? [] : all.entries()) {
      const before = withoutAsides(gaps.slice(0, at + 1).join(NAME));
      if (/[(（]/.test(before)) continue;
      const [gap, after] = [before.slice(before.lastIndexOf(NAME) + 1), gaps[at + 1] ?? ''];
      const wording = WORDINGS.find((each) => each.before.test(gap) && (each.after?.test(after) ?? true));
      // In "uses Mei's laptop" and "by American singer Ada", the object is yet to come.
      const qualifies =
        /^(?:['’]s\b|-| ?的)/.test(after) ||
        (at + 1 < all.length && /^ (?:(?!and|in|at|on|for|with|to|as|over)[a-z-]+ ){0,3}$/.test(after));
      if (wording && !addsNegation(before.replace(/.*[,，]/, ''), '')) {
        const subject = subjectOf(before.replace(wording.before, ''), wording, { nearest, topic, earlier });
        last = subject === undefined ? undefined : { subject, wording, object };
        if (last && !qualifies) claim(last.subject, wording, object);
        if (last && subject !== undefined && !wording.describes) topic = subject;
      } else if (
        last &&
        last.object === nearest &&
        IN_A_LIST.test(gap) &&
        !qualifies &&
        !/^ (?!and|in|at|for)[a-z]/.test(after)
      ) {
        const isAddress = gap.startsWith(', ') && !gap.includes('and') && last.wording.relation.endsWith('_in');
        if (isAddress) claim(last.object, { ...last.wording, relation: 'located_in' }, object);
        else claim(last.subject, last.wording, object);
        last.object = object;
      } else if (
        topic &&
        !topic.doubtful &&
        !object.doubtful &&
        !qualifies &&
        PREDICATE.test(before) &&
        !addsNegation(before, '')
      ) {
        claim(topic, RELATED, object);
        last = { subject: topic, wording: RELATED, object };
      }
      nearest = acts(at) ? object : undefined;
    }
    previous = { ...sentence, topic };
  }
  const isVague = ({ relation }: Claim) => Number(relation === RELATED.relation);
  return [...claims.values()].sort((a, b) => isVague(a) - isVague(b)).slice(0, MAX_CLAIMS);
}
