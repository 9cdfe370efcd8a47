/** A mention that may join names or be set apart. Names are the ids of their rows. */
export interface Claim {
  note: number;
  name: number;
  role: 'title' | 'alias' | null;
  /** Only where some note has the singular. */
  singular: number | null;
  expansion: number | null;
}

export interface Correction {
  action: 'merge' | 'split' | 'change' | 'dismiss';
  entity: number;
  other: number | null;
  notes: number[];
  name: string | null;
  kind: string | null;
  hidden: boolean | null;
}

/** What is worked out for a row of `entities`. */
export interface Standing {
  id: number;
  into_id: number | null;
  merged: boolean;
  note_id: number | null;
  name: string | null;
  kind: string | null;
  hidden: boolean;
  confirmed: boolean;
}

export interface Resolution {
  /** Of the rows that are more than a name of their own. */
  standings: Standing[];
  /** The mentions that mean another entity than their name does elsewhere. */
  exceptions: { note: number; name: number; entity: number }[];
}

/** Disjoint sets, in which the caller says which of two goes on standing for both. */
class Groups {
  readonly parents = new Map<number, number>();

  find(id: number): number {
    let root = id;
    for (let parent = this.parents.get(root); parent !== undefined; parent = this.parents.get(root)) root = parent;
    return root;
  }

  join(id: number, into: number): void {
    if (this.find(id) !== this.find(into)) this.parents.set(this.find(id), this.find(into));
  }
}

export function grouped<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return groups;
}

/**
 * Joins only what is certain. An alias that two notes claim, or an abbreviation with two meanings, joins nothing, and
 * two notes' titles are never joined. The oldest row stands for a group, so an entity keeps its id as it gains names.
 */
function certainGroups(claims: Claim[]): Groups {
  const groups = new Groups();
  const titles = claims.filter(({ role }) => role === 'title');
  const titled = new Set(titles.map(({ name }) => name));
  function join(a: number, b: number | null | undefined): void {
    const [first, second] = [groups.find(a), groups.find(b ?? a)];
    if (titled.has(first) && titled.has(second)) return;
    if (titled.has(first) || titled.has(second)) titled.add(Math.min(first, second));
    groups.join(Math.max(first, second), Math.min(first, second));
  }

  const titleOf = new Map(titles.map(({ note, name }) => [note, name]));
  const bearers = grouped(
    claims.filter(({ role }) => role !== null),
    ({ name }) => name,
  );
  for (const { note, name, role } of claims) {
    const title = titleOf.get(note) ?? name;
    if (role === 'alias' && bearers.get(name)?.length === 1 && bearers.get(title)?.length === 1) join(name, title);
  }
  for (const { name, singular } of claims) join(name, singular);
  const abbreviations = grouped(
    claims.filter(({ expansion }) => expansion !== null),
    ({ name }) => groups.find(name),
  );
  for (const [short, meanings] of abbreviations) {
    const longs = new Set(meanings.map(({ expansion }) => groups.find(expansion ?? short)));
    if (longs.size === 1) join(short, [...longs][0]);
  }
  return groups;
}

/** Which names are one entity: the certain joins, and then each of a person's corrections in its turn. */
export function resolve(claims: Claim[], corrections: Correction[]): Resolution {
  const certain = certainGroups(claims);
  const standings = new Map<number, Standing>();
  function standingOf(id: number): Standing {
    const plain = {
      id,
      into_id: null,
      merged: false,
      note_id: null,
      name: null,
      kind: null,
      hidden: false,
      confirmed: false,
    };
    return standings.get(id) ?? (standings.set(id, plain).get(id) as Standing);
  }

  // Where an abbreviation has several meanings, a note that spells it out means its own.
  const meanings = claims.map((claim) => ({
    ...claim,
    entity: certain.find(claim.role === null ? (claim.expansion ?? claim.name) : claim.name),
  }));
  const byNote = grouped(meanings, ({ note }) => note);
  const merges = new Groups();
  const entityOf = (id: number) => merges.find(certain.find(id));
  const splitOff = new Set<number>();
  for (const { action, notes, name, kind, hidden, ...ends } of corrections) {
    const [entity, other] = [entityOf(ends.entity), entityOf(ends.other ?? ends.entity)];
    if (action === 'merge') {
      merges.join(entity, other);
      if (splitOff.has(entity) || splitOff.has(other)) standingOf(other).confirmed = true;
    } else if (action === 'split') {
      splitOff.add(other);
      for (const meaning of notes.flatMap((note) => byNote.get(note) ?? [])) {
        if (merges.find(meaning.entity) === entity) meaning.entity = other;
      }
    } else if (action === 'change') {
      const now = standingOf(entity);
      Object.assign(now, { name: name ?? now.name, kind: kind ?? now.kind, hidden: hidden ?? now.hidden });
    } else if (ends.other === null) {
      standingOf(entity).confirmed = true;
    }
  }
  for (const id of [...certain.parents.keys(), ...merges.parents.keys()]) {
    Object.assign(standingOf(id), { into_id: entityOf(id), merged: entityOf(id) !== certain.find(id) });
  }

  // Of two notes with one title, neither is the entity. Of two that a person has merged, the one merged into is.
  const titles = meanings.filter(({ role }) => role === 'title');
  for (const [entity, all] of grouped(titles, (title) => merges.find(title.entity))) {
    const sole = [...grouped(all, ({ name }) => name).values()].filter(({ length }) => length === 1).flat();
    const subject = sole.find((title) => title.entity === entity) ?? sole[0];
    if (subject) standingOf(entity).note_id = subject.note;
  }
  return {
    standings: [...standings.values()],
    exceptions: meanings
      .map(({ note, name, entity }) => ({ note, name, entity: merges.find(entity) }))
      .filter(({ name, entity }) => entity !== entityOf(name)),
  };
}
