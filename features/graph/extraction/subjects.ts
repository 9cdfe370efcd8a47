import type { Mention } from '../names/names.ts';
import type { Sentence } from '../names/quotes.ts';
import type { Wording } from './relation-wording.ts';

/** Stands for a name in a sentence's outline. */
export const NAME = '\ufffc';

const FILLER = `(?: ?(?:(?:is|are|was|were|has|have|had|been|also|now|still|just|then|first|later|much|always|nowadays|\
these days|got|took|landed|accepted|bought|rents|owns|new|big|huge|good|close|old|went to|[a-z]{3,}ly)\\b|an? |the |\
现在|目前|已经?|最近|一直|主要|比较|[今去]年|[也还都就则更最很曾刚]))* ?`;
const lead = (pattern: string) => new RegExp(`${pattern}${FILLER}$`, 'i');

const DIRECT = lead(`${NAME}(?:, (?:an?|the|my|our) [^,${NAME}]+,|['’]s|的|:| [-–—])?`);
const RELATIVE = lead(`${NAME},? (?:who|which|that)`);
const WHO = lead('\\bwho');
const CONJOINED = lead('(?:\\b(?:and|but)|[，,;]|并且?)');
const PERSON = lead('(?:\\b(?:she|he|her|his)|[她他]的?)');
const THING = lead('(?:^|[;；] ?|, |\\band )(?:it|它)');
const WRITER = lead('(?:\\b(?:i|we|my|our|user|team)|我们?|用户)');
const NO_SUBJECT = lead('^');
/** "X is a small", up to where a further clause begins. */
const DEFINITION = new RegExp(
  `^[^${NAME}]{0,12}${NAME}(?:,[^.]*?,)? (?:is|was|are) (?:an?|the|one) (?!.*\\b(?:that|which|who|whose|where|when|because)\\b)`,
  'i',
);
const IN_A_PHRASE = new RegExp(
  `(?:\\b(?:of|from|at|in|on|with|by|for|to)(?: the)? |[的在从] ?)${NAME}[^${NAME}]*$`,
  'i',
);
const BEFORE_A_SUBJECT = /^(?:the |(?:my|our) (?:[a-z]+ )?[a-z]+,? |[a-z]+\. |我的?(?:同事|朋友) ?)?$/i;
const BEFORE_NO_PERSON = /(?:\b(?:of|from|at|in|on|for|the|an?) |[在到去于] ?)$/i;
const ACTS =
  /^(?:['’]s [a-z ]+ is |, (?:who|my|our) | (?:(?:also|now|still|just) )?(?:[a-z]+(?:s|ed)|chose|met|wrote|went|took|got)\b)/;
const PERSONAL = /^(?:works_|lives_|born_|reports_|knows|prefers|decided)/;

/** A common word with a capital is a subject only before a verb. */
export const acts = (name: Mention, after: string) => !name.doubtful || ACTS.test(after);

/** Follows who or what a text speaks of, from sentence to sentence. Null is the note's own subject, or its writer. */
export class Subjects {
  /** What the sentence is about so far. */
  topic: Mention | null | undefined;
  #earlierTopic: Mention | null | undefined;
  #nearest: Mention | undefined;
  /** Whom "she" or "he" would mean. */
  #person: Mention | undefined;
  #hasPerson = false;
  /** A name that is all of the last heading. */
  #heading: Mention | undefined;
  #block = -1;
  #blockStart = 0;

  begin(
    { block, start }: Sentence,
    [first]: Mention[],
    [opening = '', after = '']: string[],
    isHeading: boolean,
  ): void {
    this.#earlierTopic = block === this.#block ? this.topic : undefined;
    if (block !== this.#block) this.#blockStart = start;
    this.#block = block;
    this.#nearest = undefined;
    this.#hasPerson = /^(?:(?:she|he|her|his)\b|[她他])/i.test(opening);
    if (isHeading) this.#heading = opening === '' && after.trim() === '' ? first : undefined;
    const goesOn = /^(?:(?:she|he|it)\b|[她他它](?!们))/i.test(opening);
    const opens = first && BEFORE_A_SUBJECT.test(opening) && acts(first, after);
    this.topic = opens ? first : goesOn ? this.#earlierTopic : /^(?:I|We)\b/.test(opening) ? null : undefined;
  }

  /** Moves past a name, with the words on both sides of it. */
  pass(name: Mention, before: string, after: string): void {
    this.#nearest = acts(name, after) ? name : undefined;
    if (this.#hasPerson || !this.#nearest || BEFORE_NO_PERSON.test(before)) return;
    this.#person = name;
    this.#hasPerson = true;
  }

  /** The subject of a wording, by the sentence's outline up to it. Undefined when that is not plain. */
  of(outline: string, wording: Wording): Mention | null | undefined {
    const subject = this.#find(outline, wording);
    if (subject !== undefined && !wording.describes) this.topic = subject;
    if (subject && PERSONAL.test(wording.relation)) [this.#person, this.#hasPerson] = [subject, true];
    return subject;
  }

  #find(outline: string, { relation, describes }: Wording): Mention | null | undefined {
    const isPersonal = PERSONAL.test(relation);
    const isOwnChoice = relation === 'decided' || relation === 'prefers';
    if (RELATIVE.test(outline)) return this.#nearest;
    if (describes && DEFINITION.test(outline)) return this.topic;
    if (DIRECT.test(outline)) {
      if (describes || !IN_A_PHRASE.test(outline)) return this.#nearest;
      // "Priya from Accounts lives in".
      return isPersonal && outline.split(NAME).length === 3 ? this.topic : undefined;
    }
    if (WHO.test(outline) && outline.includes(' is ')) return this.topic;
    if (PERSON.test(outline)) return this.#person ?? this.#heading ?? (isPersonal ? null : undefined);
    if (THING.test(outline)) return this.topic ?? this.#earlierTopic;
    if (WRITER.test(outline)) return isOwnChoice ? null : undefined;
    if (NO_SUBJECT.test(outline)) {
      if (!isPersonal || relation === 'knows') return undefined;
      // In a diary, "Decided on" speaks of the writer, whoever was named before.
      const named = this.#person && this.#person.start >= this.#blockStart ? this.#person : this.#heading;
      return relation === 'decided' ? null : (named ?? null);
    }
    if (!CONJOINED.test(outline)) return undefined;
    return this.topic === null && !isOwnChoice && /^(?:I|We)\b/.test(outline) ? undefined : this.topic;
  }
}
