import { sql } from '../../platform/db/database.ts';
import { randomOf } from '../../scripts/drill/random.ts';

const KEYS = ['a.md', 'b.md', 'c.md', 'x/a.md', 'y/a.md', 'x/d.md', 'y/d.md'];
const LINKS = ['a', 'b', 'c', 'd', 'x/a', 'b#One', 'a#Two', 'Pot', 'Cup'];
const FRONT_MATTER = ['', '', '', '', 'aliases: [Pot]', 'aliases: [Cup, Pot]', 'title: Same', 'index_only: true'];
const NAMES = ['Kettle', 'Kettles', 'Oolong', 'Same', 'Pot', 'Hangzhou'];

/** The same every time: each call writes, moves or deletes one or two of a few notes that share names and links. */
export function randomChanges(db, user: string) {
  const random = randomOf(1, 'changes');
  function body() {
    const front = random.pick(FRONT_MATTER);
    const links = Array.from({ length: random.between(0, 3) }, () => `See [[${random.pick(LINKS)}]].`);
    const fact = `${random.pick(NAMES)} uses ${random.pick(NAMES)}.`;
    return `${front && `---\n${front}\n---\n`}${random.pick(['', '# One\n\n', '# Two\n\n'])}${[fact, ...links].join(' ')}`;
  }
  function change() {
    const [key, other] = [random.pick(KEYS), random.pick(KEYS)];
    const at = sql`user_id = ${user} AND key = ${key}`;
    if (random.chance(0.1)) return db.run(sql`DELETE FROM nightloom.notes WHERE ${at}`);
    if (random.chance(0.1))
      return db.run(sql`UPDATE nightloom.notes SET key = ${other} WHERE ${at}
        AND NOT EXISTS (SELECT FROM nightloom.notes WHERE user_id = ${user} AND key = ${other})`);
    return db.run(sql`INSERT INTO nightloom.notes (user_id, key, body) VALUES (${user}, ${key}, ${body()})
      ON CONFLICT (user_id, key) DO UPDATE SET body = excluded.body`);
  }
  return async () => {
    await change();
    if (random.chance(0.3)) await change();
  };
}
