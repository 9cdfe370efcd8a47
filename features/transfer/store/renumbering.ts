import pg from 'pg';
import {
  BUILT_FROM_IDS,
  GRAPH_NODES,
  ITEM_IDS,
  ITEM_TABLES,
  JOB_IDS,
  LOOSE_IDS,
  NOTE_ID_KEYS,
  NOTE_IDS_IN_JSON,
  NOTES,
} from './exceptions.ts';
import { type Column, quoted, type Table } from './schema.ts';
import { STAGE } from './staging.ts';

/** What is added to the ids of each numbered column, by `table.column`. It keeps their order. */
export type Shifts = Map<string, number>;

/** The numbered column whose ids this one holds, as `table.column`. */
export function idsIn(tables: Table[], table: Table, column: string): string | undefined {
  const name = `${table.name}.${column}`;
  if (table.columns.some((each) => each.name === column && each.sequence)) return name;
  for (const { columns, parent, parentColumns } of table.foreignKeys) {
    const [above, theirs] = [tables.find((each) => each.name === parent), parentColumns[columns.indexOf(column)]];
    const found = above && theirs && `${parent}.${theirs}` !== name && idsIn(tables, above, theirs);
    if (found) return found;
  }
  return LOOSE_IDS[name];
}

export const SHIFT_JSON = `
  CREATE FUNCTION ${STAGE}.shifted(given jsonb, keys text[], shift bigint, is_id boolean DEFAULT false) RETURNS jsonb
  LANGUAGE plpgsql STRICT AS $$
  BEGIN
    IF jsonb_typeof(given) = 'object' THEN
      RETURN (SELECT coalesce(jsonb_object_agg(key, ${STAGE}.shifted(value, keys, shift, key = ANY (keys))), '{}')
        FROM jsonb_each(given));
    ELSIF jsonb_typeof(given) = 'array' THEN
      RETURN (SELECT coalesce(jsonb_agg(${STAGE}.shifted(value, keys, shift, is_id) ORDER BY place), '[]')
        FROM jsonb_array_elements(given) WITH ORDINALITY elements (value, place));
    END IF;
    RETURN CASE WHEN is_id AND jsonb_typeof(given) = 'number' THEN to_jsonb(given::bigint + shift) ELSE given END;
  END $$`;

interface InText {
  where: string;
  /** What stands before the id. */
  prefix: string;
  shift: number;
}

function inText(value: string, cases: InText[]): string {
  if (cases.every(({ shift }) => shift === 0)) return value;
  const branches = cases.map(({ where, prefix, shift }) => {
    const start = `^${prefix}([0-9]{1,18})(?![0-9])`;
    return `WHEN ${where} AND ${value} ~ '${start}'
      THEN regexp_replace(${value}, '${start}', '${prefix}' || (substring(${value} FROM '${start}')::bigint + ${shift}))`;
  });
  return `CASE ${branches.join(' ')} ELSE ${value} END`;
}

/** An expression for what a column of the staged row `t` becomes in the live tables. */
export function restoredValue(tables: Table[], table: Table, column: Column, shifts: Shifts): string {
  const [name, value] = [`${table.name}.${column.name}`, `t.${quoted(column.name)}`];
  const by = (id: string | undefined) => shifts.get(id ?? '') ?? 0;
  const labelled = (label: string) => ({ where: 'true', prefix: `${label}:`, shift: by(`${label}s.id`) });

  const shift = by(idsIn(tables, table, column.name));
  if (shift !== 0 && column.type.endsWith('[]')) {
    return `CASE WHEN ${value} IS NOT NULL THEN ARRAY(SELECT unnest(${value}) + ${shift}) END`;
  }
  // Zero stands for none.
  if (shift !== 0) return `CASE ${value} WHEN 0 THEN 0 ELSE ${value} + ${shift} END`;
  const [builtFrom, built] = BUILT_FROM_IDS[name] ?? [];
  if (built && by(builtFrom) !== 0) return built(by(builtFrom));
  if (name === 'notifications.key') {
    const cases = Object.entries(JOB_IDS).map(([job, id]) => ({ where: 'true', prefix: `${job}:`, shift: by(id) }));
    return inText(value, cases);
  }
  if (GRAPH_NODES.includes(name)) return inText(value, [labelled('note')]);
  if (column.name === 'source' && column.type === 'text') {
    const labels = [...shifts].flatMap(([id, moved]) => (moved && /^(\w+)s\.id$/.exec(id)?.[1]) || []);
    return inText(value, labels.map(labelled));
  }
  if (NOTE_IDS_IN_JSON.includes(name) && by(NOTES) !== 0) {
    return `${STAGE}.shifted(${value}, ARRAY[${NOTE_ID_KEYS.map(pg.escapeLiteral)}], ${by(NOTES)})`;
  }
  if (ITEM_TABLES.includes(table.name) && Object.hasOwn(ITEM_IDS, column.name)) {
    const cases = ITEM_IDS[column.name as keyof typeof ITEM_IDS];
    return inText(
      value,
      cases.map(([where, id]) => ({ where, prefix: '', shift: by(id) })),
    );
  }
  return value;
}
