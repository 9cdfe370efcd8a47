import { endingOf, gainedText } from '../text/gained-text.ts';
import { dayAt, instantOf, usableZone } from '../time/periods.ts';
import { type Queryable, sql, table } from './database.ts';

const UNDATED = '-infinity';
/** Programs write the first or the last year for a date that they do not know. */
const isReal = (time: Date) => time.getUTCFullYear() > 1 && time.getUTCFullYear() < 9999;

export interface NewBody {
  id: number;
  bodyHash: string;
  chunks: string[];
  /** By its front matter. */
  indexOnly: boolean;
  /** The day that its key names. */
  namedDay: string | null;
}

interface Past {
  id: number;
  user: string;
  zone: string | null;
  /** Null where it is only the time of a copy. */
  madeAt: Date | null;
  editedAt: Date;
  editCopied: boolean;
  indexOnly: boolean;
  bodyHash: string | null;
  /** Whether its `created_at` has changed since it was first seen. Null when nothing of the note is on record. */
  redated: boolean | null;
  before: string;
}

function readPasts(tx: Queryable, ids: number[]): Promise<Past[]> {
  return tx.rows(sql`
    SELECT n.id, n.user_id AS "user", u.timezone AS zone, n.index_only AS "indexOnly", n.updated_at AS "editedAt",
      CASE WHEN (v.copied @> made) IS NOT TRUE THEN made END AS "madeAt", (v.copied @> n.updated_at) IS TRUE AS "editCopied",
      (SELECT body_hash FROM nightloom.note_parses WHERE note_id = n.id) AS "bodyHash",
      (SELECT created_at <> n.created_at FROM nightloom.note_days WHERE note_id = n.id AND user_id = n.user_id AND first) AS redated,
      (SELECT coalesce(string_agg(text, E'\n'), '') FROM nightloom.note_chunks WHERE note_id = n.id) AS before
    FROM nightloom.notes n JOIN nightloom.users u ON u.id = n.user_id
    LEFT JOIN nightloom.vaults v ON v.user_id = n.user_id AND 'vault:' || v.id = n.source
    CROSS JOIN least(n.created_at, n.updated_at) made WHERE n.id = ANY (${ids})`);
}

type Note = Past & { text: string; editDay: string; madeDay: string };

/** It counts whole for the day that it was made. What a later edit changed is not known, so its ending stands for that. */
function firstSight({ id, text, madeDay, editDay, editCopied }: Note) {
  const made = { id, day: madeDay, first: true, text: madeDay === UNDATED ? '' : gainedText(text, '', '') };
  return editCopied || editDay === madeDay ? [made] : [made, { id, day: editDay, first: false, text: endingOf(text) }];
}

interface NamedDay {
  id: number;
  day: string;
  at: Date;
  text: string;
}

/** A note belongs to the day in its name whatever its other dates say, and for as long as it has that name. */
async function recordNamedDays(tx: Queryable, ids: number[], named: NamedDay[]): Promise<void> {
  await tx.run(sql`
    WITH named AS ${table(named, 'id bigint, day date, at timestamptz, text text')}, renamed AS (
      DELETE FROM nightloom.note_days WHERE note_id = ANY (${ids}) AND named_at IS NOT NULL
        AND (note_id, day) NOT IN (SELECT id, day FROM named))
    INSERT INTO nightloom.note_days AS d (note_id, day, user_id, first, created_at, text, named_at)
    SELECT id, day, user_id, false, created_at, text, at FROM named JOIN nightloom.notes USING (id)
    ON CONFLICT (note_id, day) DO UPDATE SET text = excluded.text WHERE d.named_at IS NOT NULL AND d.text = ''`);
}

/** Records what each note gained, on the day of the edit. Call it while the note's earlier parse still stands. */
export async function recordGains(tx: Queryable, bodies: NewBody[], serverZone: string): Promise<void> {
  const byId = new Map(bodies.map((body) => [body.id, body]));
  const [hidden, unseen, edited]: [number[], Note[], Note[]] = [[], [], []];
  const named: NamedDay[] = [];
  for (const past of await readPasts(tx, [...byId.keys()])) {
    const body = byId.get(past.id) as NewBody;
    const zone = usableZone(past.zone, serverZone);
    const dayOf = (time: Date | null) => (time && isReal(time) ? dayAt(time, zone) : UNDATED);
    const note = {
      ...past,
      text: body.chunks.join('\n\n'),
      madeDay: dayOf(past.madeAt),
      editDay: dayOf(past.editedAt),
    };
    const isHidden = past.indexOnly || body.indexOnly;
    if (body.namedDay) {
      const text = isHidden ? '' : gainedText(note.text, '', '');
      named.push({ id: past.id, day: body.namedDay, at: instantOf(body.namedDay, zone), text });
    }
    if (isHidden) hidden.push(past.id);
    // A new date beside new text is an edit by a writer that always states both dates. Alone, it is a correction.
    else if (past.redated === null || (past.redated && !gainedText(note.text, past.before, ''))) unseen.push(note);
    else if (past.bodyHash !== body.bodyHash) edited.push(note);
  }

  const earlier = await tx.rows<{ id: number; text: string }>(sql`
    WITH withdrawn AS (DELETE FROM nightloom.note_days WHERE note_id = ANY (${hidden})),
      -- A corrected date leaves the edits that were seen between the new dates.
      cleared AS (
        DELETE FROM nightloom.note_days d USING ${table(
          unseen.map(({ id, madeDay, editDay }) => ({ id, made: madeDay, edited: editDay })),
          'id bigint, made date, edited date',
        )} u
        WHERE d.note_id = u.id AND (d.first OR d.named_at IS NOT NULL OR d.day <= u.made OR d.day > u.edited
          OR d.user_id <> (SELECT user_id FROM nightloom.notes WHERE id = u.id))),
      dated AS (
        UPDATE nightloom.note_days d SET created_at = n.created_at FROM nightloom.notes n
        WHERE n.id = d.note_id AND n.id = ANY (${edited.flatMap(({ id, redated }) => (redated ? id : []))}))
    SELECT g.id, d.text FROM ${table(
      edited.map(({ id, editDay }) => ({ id, day: editDay })),
      'id bigint, day date',
    )} g
    JOIN nightloom.note_days d ON d.note_id = g.id AND d.day = g.day`);
  const earlierToday = new Map(earlier.map(({ id, text }) => [id, text]));
  const edits = edited
    .map(({ id, editDay, text, before }) => ({
      id,
      day: editDay,
      first: false,
      text: gainedText(text, before, earlierToday.get(id) ?? ''),
    }))
    .filter(({ id, text }) => text !== '' || earlierToday.has(id));
  await tx.run(sql`
    INSERT INTO nightloom.note_days (note_id, day, user_id, first, created_at, text)
    SELECT id, day, user_id, first, created_at, text
    FROM ${table([...unseen.flatMap(firstSight), ...edits], 'id bigint, day date, first bool, text text')} g JOIN nightloom.notes USING (id)
    ON CONFLICT (note_id, day) DO UPDATE SET text = excluded.text WHERE excluded.note_id = ANY (${edits.map(({ id }) => id)})`);
  await recordNamedDays(tx, [...byId.keys()], named);
  if (hidden.length > 0) await tx.run(sql`SELECT nightloom.withdraw_digests(${hidden})`);
}
