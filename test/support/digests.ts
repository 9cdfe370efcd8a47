import { DateTime } from 'luxon';
import { sql } from '../../platform/db/database.ts';

/** A zone in which it is now about this hour, so that a test can stand before or after a due time. */
export function zoneAtHour(hour) {
  const offset = ((hour - new Date().getUTCHours() + 36) % 24) - 12;
  return offset === 0 ? 'UTC' : `Etc/GMT${offset > 0 ? '-' : '+'}${Math.abs(offset)}`;
}

let users = 0;

/** A user of their own, for whom it is `hour` o'clock. Days are counted back from their today, or given as dates. */
export async function diarist(app, { hour = 12, language = null } = {}) {
  const [id, zone] = [`diarist-${++users}`, zoneAtHour(hour)];
  await app.db.run(sql`INSERT INTO nightloom.users (id, timezone, language) VALUES (${id}, ${zone}, ${language})`);
  const today = DateTime.now().setZone(zone).set({ hour: 12 });
  const noon = (day) =>
    typeof day === 'number' ? today.minus({ days: day }) : DateTime.fromISO(`${day}T12:00`, { zone });
  const path = (key) => `/v1/users/${id}/notes/${encodeURIComponent(key)}`;
  async function put(key, note) {
    const { status, body } = await app.http('PUT', path(key), note);
    if (status >= 300) throw new Error(body.detail);
  }
  return {
    id,
    today,
    day: (back) => noon(back).toISODate(),
    write: (day, key, body, more = {}) => put(key, { body, created_at: noon(day).toISO(), ...more }),
    edit: (day, key, body, more = {}) => put(key, { body, updated_at: noon(day).toISO(), ...more }),
    remove: (key) => app.http('DELETE', path(key)),
    run: (job, options = {}) => app.run(job, { user: id, ...options }),
    digests: async (kind) => (await app.http('GET', `/v1/users/${id}/digests?kind=${kind}`)).body.items,
    inbox: async () => (await app.http('GET', `/v1/users/${id}/notifications`)).body.items,
  };
}
