import { sql } from '../../platform/db/database.ts';
import { MINUTE } from '../../workflows/rules/duration.ts';
import { randomOf } from './random.ts';
import { passageOf, sentenceOf } from './texts.ts';
import { waitFor } from './waiting.ts';

/** Nobody else writes for this user, so no quiet period is prolonged. */
export const PROBE_USER = 'user-probe';
const LONGEST_MS = 2 * MINUTE;

export function probesOf({ seed, db, http, journal }) {
  const random = randomOf(seed, 'probes');
  const U = `/v1/users/${PROBE_USER}`;

  /** Gives what to ask of the database to see that the note has its vector and its share of the graph. */
  async function writeNote() {
    const note = journal.put(PROBE_USER, `probe-${journal.notes.length}.md`, passageOf(random));
    note.acknowledged = (await http('PUT', `${U}/notes/${note.key}`, { body: note.body })).ok;
    if (!note.acknowledged) return undefined;
    const ofNote = sql`note_id = (SELECT id FROM nightloom.notes WHERE user_id = ${PROBE_USER} AND key = ${note.key})`;
    return {
      vector: sql`SELECT FROM nightloom.chunk_vectors WHERE ${ofNote}`,
      graph: sql`SELECT FROM nightloom.graph_notes WHERE ${ofNote}`,
    };
  }

  async function sendMessage() {
    const message = journal.add('message', PROBE_USER, sentenceOf(random));
    message.acknowledged = (await http('POST', `${U}/scheduled-messages`, { text: message.text, at: 'now' })).ok;
    const sent = sql`SELECT FROM nightloom.notifications WHERE user_id = ${PROBE_USER} AND strpos(text, ${message.text}) > 0`;
    return message.acknowledged && { message: sent };
  }

  return {
    writeNote,

    /** How long after `endedAt` a new note and a new message had been taken and worked on, and what came last. */
    async resumption(endedAt: number) {
      const asked = { ...(await waitFor(writeNote, LONGEST_MS)), ...(await waitFor(sendMessage, LONGEST_MS)) };
      const times = await Promise.all(
        ['vector', 'graph', 'message'].map(async (what) => ({
          last: what,
          resumedMs: (await waitFor(() => db.first(asked[what]), LONGEST_MS, 250)) ? Date.now() - endedAt : Infinity,
        })),
      );
      return times.reduce((slowest, each) => (each.resumedMs > slowest.resumedMs ? each : slowest));
    },

    /** How long after `beganAt` health said these words, among its problems, its absent models or in its refusal. */
    async naming(words: RegExp, beganAt: number) {
      const says = async () => {
        const { problems = [], model, detail } = (await http('GET', '/v1/health')).body;
        const said = [detail, ...problems.map(({ what, mend }) => `${what} ${mend}`)];
        return [...said, ...(model?.absences ?? []).map(({ reason }) => reason)].some((text) => words.test(text));
      };
      return { namedMs: (await waitFor(says, MINUTE, 1000)) ? Date.now() - beganAt : Infinity };
    },
  };
}
