/** What the writers sent, and which of it was acknowledged. The checks take nothing else on trust. */
export function newJournal() {
  const notes = [];
  const things = [];
  const added = (list, entry) => list[list.push({ ...entry, acknowledged: false }) - 1];
  return {
    notes,
    things,
    /** A null body is a deletion. */
    put: (user: string, key: string, body: string | null) => added(notes, { user, key, body }),
    /** Whatever is added once and is known by its text. */
    add: (kind: string, user: string, text: string) => added(things, { kind, user, text }),
  };
}
