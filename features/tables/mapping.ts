import { createHash } from 'node:crypto';
import { Problem } from '../../platform/problem.ts';

export const TABLE_JOB = 'table-sync';
export const EVENTS = ['INSERT', 'UPDATE', 'DELETE', 'TRUNCATE'] as const;

/** Which column holds which part of a note. */
export interface Columns {
  user: string;
  key: string[];
  text: string;
  title?: string;
  createdAt?: string;
  updatedAt?: string;
  indexOnly?: string;
  deleted?: string;
}

export interface Mapping {
  schema: string;
  table: string;
  columns: Columns;
  /** A date without a time is taken as noon here, which is the same day for all users within twelve hours of it. */
  zone: string;
}

export interface IndexColumn {
  name: string;
  /** Where the index's operators are. Those of an extension's type are not on the trigger's search path. */
  schema: string;
}

/** A table as Postgres's catalogue has it. */
export interface Relation {
  schema: string;
  table: string;
  /** Quoted, and with its schema. */
  path: string;
  isTable: boolean;
  isPartition: boolean;
  mayRead: boolean;
  hidesRows: boolean;
  estimatedRows: number;
  columns: { name: string; type: string; notNull: boolean }[];
  /** The primary key comes first. */
  uniqueIndexes: IndexColumn[][];
  triggers: { function: string; fires: boolean }[];
}

/** A mapping that fits its table, with all that is needed to write SQL for it. */
export interface Layout extends Mapping {
  name: string;
  path: string;
  typeOf(column: string): string | undefined;
  /** Finds any row, and orders them all. */
  rowIndex: IndexColumn[];
  /** Finds the one row that a note can come from. */
  noteIndex: IndexColumn[];
}

const TIMES = ['timestamptz', 'timestamp', 'date'];
const TYPES: Partial<Record<keyof Columns, string[]>> = { createdAt: TIMES, updatedAt: TIMES, indexOnly: ['bool'] };

/** A name may be longer than an identifier. */
export const functionOf = (name: string) => `follow_${createHash('md5').update(name).digest('hex').slice(0, 16)}`;

export const triggersOf = (relation: Relation, name: string) =>
  relation.triggers.filter((trigger) => trigger.function === functionOf(name));

function obstacleOf({ isTable, isPartition, mayRead, hidesRows }: Relation): string | undefined {
  if (!isTable) return 'is no ordinary table. Follow the table that holds its rows';
  if (isPartition) return 'is a partition. Follow the table that it is part of';
  if (!mayRead) return "is closed to Nightloom's role. Grant it SELECT, and UPDATE, without which it cannot lock a row";
  if (hidesRows) return "has row-level security, which hides rows from Nightloom's role. Give that role BYPASSRLS";
  return undefined;
}

/** Throws a `Problem` that says why, if the table cannot be followed by these columns. No key means the primary key. */
export function layoutOf(
  name: string,
  relation: Relation,
  { columns: given, zone }: Pick<Mapping, 'columns' | 'zone'>,
) {
  const { schema, table, path, uniqueIndexes } = relation;
  const refusal = (why: string) => new Problem('usage', `${path} ${why}.`);
  const obstacle = obstacleOf(relation);
  if (obstacle) throw refusal(obstacle);
  const find = (column: string) => relation.columns.find((each) => each.name === column);

  function resolve(part: keyof Columns, asked: string): string {
    // A shell takes the quotes off "userId", and SQL takes UserID for userid.
    const column = find(asked) ?? find(/^"(.*)"$/s.exec(asked)?.[1]?.replaceAll('""', '"') ?? asked.toLowerCase());
    if (!column)
      throw refusal(`has no column ${asked}. It has ${relation.columns.map((each) => each.name).join(', ')}`);
    const isBytes = column.type === 'bytea' && ['text', 'title'].includes(part);
    if (isBytes || TYPES[part]?.includes(column.type) === false) {
      throw refusal(`holds ${column.type} in ${column.name}, where ${TYPES[part]?.join(' or ') ?? 'text'} is needed`);
    }
    return column.name;
  }

  const rowIndex = uniqueIndexes.find((index) => index.every((column) => find(column.name)?.notNull));
  if (!rowIndex) throw refusal('needs a primary key');
  const { key: askedKey, ...singles } = given;
  const parts = Object.entries(singles).map(([part, asked]) => [part, resolve(part as keyof Columns, asked)]);
  const named: Omit<Columns, 'key'> = Object.fromEntries(parts);
  const primary = rowIndex.map((column) => column.name).filter((each) => each !== named.user || rowIndex.length === 1);
  const key = askedKey.length > 0 ? askedKey.map((asked) => resolve('key', asked)) : primary;

  const noteIndex = uniqueIndexes.find((index) => index.every((each) => [named.user, ...key].includes(each.name)));
  if (!noteIndex) {
    throw refusal(
      `has no unique index on ${key.join(', ')}, alone or with ${named.user}, so two rows could claim one note. ` +
        'Add one, or leave out --key to use the primary key',
    );
  }
  const typeOf = (column: string) => find(column)?.type;
  return { name, schema, table, path, zone, columns: { ...named, key }, typeOf, rowIndex, noteIndex } satisfies Layout;
}
