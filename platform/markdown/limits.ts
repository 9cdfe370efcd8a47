/** How much of one note is kept. What lies past a limit is left out with a warning. */
export const LIMITS = { links: 10_000, headings: 10_000, blocks: 10_000, tags: 500, aliases: 100 } as const;

/** Names go into database indexes, whose entries must stay small. */
export const MAX_NAME_BYTES = 500;

export function byteLength(text: string): number {
  return Buffer.byteLength(text);
}

/** Replaces what Postgres cannot store, NUL and half a surrogate pair, and moves no offset. */
export function storable(text: string): string {
  return text.replace(/[\0\p{Surrogate}]/gu, '\uFFFD');
}

/** The longest start of a text that fits in `maxBytes` and ends with a whole character. */
export function clip(text: string, maxBytes: number): string {
  if (byteLength(text) <= maxBytes) return text;
  return text.slice(0, new TextEncoder().encodeInto(text.slice(0, maxBytes + 1), new Uint8Array(maxBytes)).read);
}

/** Distinct items of one kind in the order of their first appearance, within that kind's limit. */
export class BoundedList<Item> {
  readonly #items = new Map<string, Item>();
  readonly #kind: keyof typeof LIMITS;
  readonly #warnings: Set<string>;

  constructor(kind: keyof typeof LIMITS, warnings: Set<string>) {
    this.#kind = kind;
    this.#warnings = warnings;
  }

  /** `names` identify the item, and each of them must fit a name's limit. */
  add(item: Item, ...names: string[]): void {
    if (!this.accepts(...names)) return;
    // A tag or an alias can be far longer than its name, which is folded.
    if (typeof item !== 'string' || this.#fits([item])) this.#items.set(names.join('\n'), item);
  }

  /** Whether such an item would be added. A refusal for a limit's sake leaves a warning. */
  accepts(...names: string[]): boolean {
    if (this.#items.has(names.join('\n')) || !this.#fits(names)) return false;
    if (this.#items.size < LIMITS[this.#kind]) return true;
    this.#warnings.add(`Only the first ${LIMITS[this.#kind]} ${this.#kind} were read.`);
    return false;
  }

  #fits(texts: string[]): boolean {
    if (texts.every((text) => byteLength(text) <= MAX_NAME_BYTES)) return true;
    this.#warnings.add(`Left out ${this.#kind} longer than ${MAX_NAME_BYTES} bytes.`);
    return false;
  }

  toArray(): Item[] {
    return [...this.#items.values()];
  }
}
