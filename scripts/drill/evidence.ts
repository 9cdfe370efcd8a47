import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { raw } from '../../platform/db/database.ts';
import { buildFromScratch, readGraphs } from './graphs.ts';
import { PROBE_USER } from './probe.ts';
import { MARK } from './texts.ts';
import { mapAtOnce } from './waiting.ts';

const TABLES = {
  notes: `SELECT user_id AS user, key, body, (created_at AT TIME ZONE 'UTC')::date::text AS day, source,
    id IN (SELECT note_id FROM nightloom.duplicates) AS duplicate FROM nightloom.notes`,
  things: `SELECT 'todo' AS kind, user_id AS user, content AS text FROM nightloom.todos WHERE task_hash IS NULL
    UNION ALL SELECT 'message', user_id, text FROM nightloom.scheduled_messages
    UNION ALL SELECT 'log', user_id, content FROM nightloom.log_entries WHERE tag = 'query'
    UNION ALL SELECT 'turn', user_id, content FROM nightloom.conversation_messages m JOIN nightloom.conversations c ON c.id = m.conversation_id
    UNION ALL SELECT 'entry', user_id, body FROM nightloom.notes WHERE source <> 'api'
    UNION ALL SELECT 'subscription', user_id, CASE WHEN user_id IN (SELECT user_id FROM nightloom.ledger WHERE kind = 'credit')
      THEN 'balance' ELSE 'webhook' END FROM nightloom.subscriptions`,
  digests: `SELECT user_id AS user, kind, period, stale, ARRAY(SELECT key FROM nightloom.digest_notes s
    JOIN nightloom.notes n ON n.id = s.note_id WHERE s.digest_id = d.id AND s.hash IS NOT NULL) AS notes FROM nightloom.shown_digests d`,
  inbox: 'SELECT user_id AS user, message_id AS id, job, text FROM nightloom.notifications WHERE user_id IS NOT NULL',
  ledger: 'SELECT user_id AS user, kind FROM nightloom.ledger',
  blamed: `SELECT * FROM public.blamed
    UNION ALL SELECT job, 'run', reason FROM nightloom.job_runs WHERE outcome = 'failed' AND code <> 'items_failed'
      AND NOT (code = 'terminated' AND EXISTS (SELECT FROM public.losses WHERE finished_at > at AND started_at < at + interval '1 second'))`,
  tasks: `SELECT user_id AS user, note FROM nightloom.shown_todos WHERE note IS NOT NULL`,
  setAside: 'SELECT job, step, user_id AS user, code FROM nightloom.item_failures WHERE set_aside',
  runs: `SELECT job, sum(processed)::int AS processed, bool_or(outcome IN ('done', 'idle')) AS succeeded,
    sum(rescued)::int AS rescued FROM nightloom.job_runs GROUP BY job`,
  results: `SELECT 'entity' AS kind, e ->> 'label' AS text FROM nightloom.extractions, jsonb_array_elements(result -> 'entities') e
    UNION ALL SELECT 'tag', name FROM nightloom.tags
    UNION ALL SELECT 'title', title FROM nightloom.note_titles WHERE title IS NOT NULL
    UNION ALL SELECT 'digest', s ->> 'text' FROM nightloom.digests, jsonb_array_elements(result -> 'statements') s
    UNION ALL SELECT 'summary', p ->> 'text' FROM nightloom.conversations, jsonb_array_elements(summary) p
    UNION ALL SELECT 'draft', markdown FROM nightloom.blog_drafts WHERE markdown IS NOT NULL`,
};

/** Of a place that must hold none of the users' text: its size, and the first such text in it. */
export function search(name: string, bytes: Buffer) {
  const text = bytes.toString('latin1');
  const at = text.toLowerCase().indexOf(MARK);
  return { name, bytes: bytes.length, quote: at < 0 ? null : text.slice(Math.max(0, at - 60), at + 20) };
}

/** As protobuf, in which a payload stands as it is. JSON would hide it in base64. `legible` proves that payloads were seen. */
export async function searchHistories(client) {
  const runs = [];
  for await (const workflow of client.workflow.list()) runs.push(workflow);
  return mapAtOnce(runs, 8, async ({ workflowId, runId }) => {
    const [request, pages] = [{ namespace: client.options.namespace, execution: { workflowId, runId } }, []];
    let nextPageToken: Uint8Array | undefined;
    do {
      const page = await client.workflowService.getWorkflowExecutionHistory({ ...request, nextPageToken });
      pages.push(page.constructor.encode(page).finish());
      nextPageToken = page.nextPageToken;
    } while (nextPageToken?.length);
    const bytes = Buffer.concat(pages);
    return { ...search(workflowId, bytes), legible: bytes.includes('"runId":') };
  });
}

const searchLogs = (folder: string) =>
  readdirSync(folder).map((name) => search(name, readFileSync(join(folder, name))));

/** All that the checks judge, as plain data. It ends Nightloom's processes, so that nothing changes meanwhile. */
export async function gatherEvidence(world) {
  const { db, http, servers, outside, folder } = world;
  const users = [...world.users, PROBE_USER];
  const processes = Object.values<any>(world.processes);
  const jobs = (await http('GET', '/v1/jobs')).body.items.map(({ name }) => name);
  const problems = (await http('GET', '/v1/health')).body.problems.map(({ what }) => what);
  await Promise.all(world.edits.map(({ again }) => again));
  await Promise.all(processes.map(({ stop }) => stop()));

  const tables = {};
  for (const [name, query] of Object.entries(TABLES)) tables[name] = await db.rows(raw(query));
  const [histories, scratchGraph] = await Promise.all([
    searchHistories(servers.client),
    buildFromScratch(world, users),
  ]);
  return {
    ...tables,
    ...{ jobs, problems, histories: [...world.histories, ...histories], scratchGraph },
    edits: world.edits.map(({ again, path, ...edit }) => ({ ...edit, file: readFileSync(path, 'utf8') })),
    graph: await readGraphs(db, users),
    logs: [join(folder, 'logs'), servers.logs].flatMap(searchLogs),
    journal: { notes: world.journal.notes, things: world.journal.things },
    delivered: outside.delivered,
    charged: outside.charged,
    spoiled: world.model.spoiled,
    crashes: processes.flatMap(({ crashes }) => crashes),
    refusals: world.refusals,
  };
}
