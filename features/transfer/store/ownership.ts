import pg from 'pg';
import { LEFT_BEHIND } from './exceptions.ts';
import { quoted, type Table } from './schema.ts';

const hasUserId = (table: Table) => table.columns.some(({ name }) => name === 'user_id');

/** The tables that hold users' data, each after those that it refers to. */
export function carriedTables(all: Table[]): Table[] {
  const candidates = all.filter(({ name }) => !Object.hasOwn(LEFT_BEHIND, name));
  const owned = new Set(candidates.filter((table) => table.name === 'users' || hasUserId(table)));
  for (const { name } of owned) {
    for (const table of candidates) if (table.foreignKeys.some(({ parent }) => parent === name)) owned.add(table);
  }

  const [seen, ordered] = [new Set<Table>(), [] as Table[]];
  function place(table: Table | undefined) {
    if (!table || !owned.has(table) || seen.has(table)) return;
    seen.add(table);
    for (const { parent } of table.foreignKeys) place(all.find(({ name }) => name === parent));
    ordered.push(table);
  }
  place(all.find(({ name }) => name === 'users'));
  owned.forEach(place);
  return ordered;
}

/**
 * A condition on `row`: it is this user's, or with null any user's, and so is every row that it refers to. That leaves
 * out the operator's rows, and those that a deletion with triggers off has left dangling.
 */
export function isOwned(tables: Table[], table: Table, user: string | null, row = 't'): string {
  if (table.name === 'users') return user === null ? 'true' : `${row}.id = ${pg.escapeLiteral(user)}`;
  const earlier = tables.slice(0, tables.indexOf(table));
  const owner = hasUserId(table) ? [{ columns: ['user_id'], parent: 'users', parentColumns: ['id'] }] : [];
  const others = table.foreignKeys.filter(({ columns }) => columns.join() !== 'user_id' || owner.length === 0);

  const links = [...owner, ...others].flatMap(({ columns, parent: name, parentColumns }) => {
    const parent = earlier.find((each) => each.name === name);
    if (!parent) return [];
    const [own, above] = [columns.map((column) => `${row}.${quoted(column)}`), `${row}p`];
    const theirs = parentColumns.map((column) => `${above}.${quoted(column)}`);
    const found = `EXISTS (SELECT FROM ${parent.path} ${above}
      WHERE (${theirs}) = (${own}) AND ${isOwned(tables, parent, user, above)})`;
    const optional = table.columns.some((column) => column.nullable && columns.includes(column.name));
    return { set: `num_nulls(${own}) = 0`, holds: optional ? `(num_nulls(${own}) > 0 OR ${found})` : found };
  });
  const hasOwner = (owner.length > 0 ? links.slice(0, 1) : links).map(({ set }) => set).join(' OR ');
  return [`(${hasOwner || 'false'})`, ...links.map(({ holds }) => holds)].join(' AND ');
}
