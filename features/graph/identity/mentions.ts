import { fileStem } from '../../../platform/markdown/link-names.ts';
import { entityKey, GENERIC_KIND } from '../extraction/extraction.ts';
import { WORDINGS } from '../extraction/relation-wording.ts';
import { entityNode, type Fact, type NoteMaterial } from '../facts.ts';
import { isEntityName } from '../names/entity-names.ts';
import { kindOf } from '../names/kinds.ts';
import { quoter } from '../names/quotes.ts';
import { abbreviationsIn, singularOf } from './spellings.ts';

/** A person has one of each at a time, so two notes that differ in one may speak of two people. */
const TRAITS = ['works_at', 'lives_in', 'born_in'];
/** Such a sentence tells of one person's change. */
const CHANGE =
  /\b(?:now|new|also|moved|relocated|joined|left|worked|lived|used to|no longer|not|since|former\w*)\b|[搬曾也不]|现在|入职|加入|以前/i;
const MOST_CHARS_BETWEEN = 40;
/** Bounds the work of looking for names before brackets in a note of megabytes. */
const MOST_LONG_NAMES = 1000;

/** A name in one note. Its columns are described in the table `entity_mentions`. */
export interface Mention {
  node: string;
  label: string;
  kind: string;
  quote: string | null;
  role: 'title' | 'alias' | null;
  telling: boolean;
  singular: string | null;
  expansion: string | null;
  traits: Record<string, string> | null;
}

const nodeOf = (label: string) => entityNode(entityKey(label));

/** What a mention's own sentence says of it, read by its wording alone. A change is given as the empty string. */
function traitsOf({ label, quote }: Mention, others: Mention[]): Mention['traits'] {
  const traits: Record<string, string> = {};
  const rest = quote?.includes(label) ? quote.slice(quote.indexOf(label) + label.length) : '';
  for (const other of others) {
    const at = rest.indexOf(other.label);
    if (at <= 0 || at > MOST_CHARS_BETWEEN) continue;
    const [between, after] = [rest.slice(0, at).replace(/^\]\]|\[\[$/g, ''), rest.slice(at + other.label.length)];
    const wording = WORDINGS.find((each) => each.before.test(between) && (each.after?.test(after) ?? true));
    const isDirect = wording && /^(?: is)?\s*$/.test(between.replace(wording.before, ''));
    if (wording && isDirect && TRAITS.includes(wording.relation)) {
      traits[wording.relation] ??= CHANGE.test(quote ?? '') ? '' : other.node;
    }
  }
  return Object.keys(traits).length > 0 ? traits : null;
}

/** Every name in a note's share of the graph, with the note's own names and the abbreviations that it spells out. */
export function mentionsOf(
  note: Pick<NoteMaterial, 'title' | 'aliases'> & { key: string; chunks: { text: string }[] },
  facts: Fact[],
) {
  const mentions = new Map<string, Mention>();
  function add(label: string, rest: Partial<Mention>): Mention {
    const node = rest.node ?? nodeOf(label);
    // A typographer's apostrophe is joined to the plain one as a plural is to its singular.
    const plain = label.replaceAll('’', "'");
    const singular = singularOf(plain) ?? (plain === label ? undefined : plain);
    const mention = mentions.get(node) ?? {
      ...{ node, label, kind: kindOf(label), quote: null, role: null, telling: true, expansion: null, traits: null },
      ...{ singular: singular ? nodeOf(singular) : null, ...rest },
    };
    mentions.set(node, mention);
    return mention;
  }

  const named = facts.filter(({ origin }) => origin !== 'tag');
  const stated = named.filter(({ relation }) => relation !== 'mentions');
  for (const { target, target_label, target_kind, quote } of [
    ...named.filter((f) => f.relation === 'mentions'),
    ...stated,
  ]) {
    const mention = add(target_label, { node: target, quote });
    if (target_kind !== GENERIC_KIND) mention.kind = target_kind;
  }
  for (const { source, source_label, quote } of stated) if (source_label) add(source_label, { node: source, quote });

  const byQuote = new Map<string | null, Mention[]>();
  for (const mention of mentions.values()) byQuote.set(mention.quote, [...(byQuote.get(mention.quote) ?? []), mention]);
  for (const mention of mentions.values()) {
    mention.traits = traitsOf(mention, byQuote.get(mention.quote) ?? []);
  }
  for (const { source, relation, target, quote } of stated.filter((fact) => TRAITS.includes(fact.relation))) {
    const mention = mentions.get(source);
    if (mention) mention.traits = { ...mention.traits, [relation]: CHANGE.test(quote) ? '' : target };
  }

  const labels = [...mentions.values()].slice(0, MOST_LONG_NAMES).map(({ label }) => label);
  for (const { text } of note.chunks) {
    for (const { short, long, at } of abbreviationsIn(text, labels)) {
      const quote = quoter(text)({ start: at, end: at + 1 });
      if (quote && isEntityName(short) && isEntityName(long))
        add(short, { quote }).expansion ??= add(long, { quote }).node;
    }
  }

  // Symbols before a name only sort it among the files.
  const bare = (name: string) => name.replace(/^[^\p{L}\p{N}]+/u, '');
  const [spelt] = abbreviationsIn(note.title, []);
  const aliases = [...note.aliases, ...(spelt ? [spelt.short] : [])];
  const stem = /\.md$/i.test(note.key) ? [fileStem(note.key)] : [];
  const own = [spelt?.long ?? note.title, ...stem, ...aliases].map(bare).filter(isEntityName);
  const isSubject = aliases.length > 0 || stated.some(({ source_label }) => source_label === null);
  for (const [place, name] of own.entries()) {
    const mention = add(name, { telling: isSubject });
    if (mention.role === null) Object.assign(mention, { role: place === 0 ? 'title' : 'alias', label: name });
  }
  return [...mentions.values()];
}
