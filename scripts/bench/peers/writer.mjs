// The application of the `writes` scene. It runs in the folder where the peers are installed.
import { writeSync } from 'node:fs';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';
import { Client, Connection } from '@temporalio/client';
import pg from 'pg';

const peer = createRequire(`${process.cwd()}/`);
const { nightloomUrl, bareUrl, temporalAddress, connections, users, quietMs, body, editedEach } = JSON.parse(
  process.argv[2],
);

const [nightloom, bare] = [nightloomUrl, bareUrl].map(
  (connectionString) => new pg.Pool({ connectionString, max: connections, idleTimeoutMillis: 0 }),
);
const INSERT = 'INSERT INTO nightloom.notes (user_id, key, body) VALUES ($1, $2, $3)';
const insert = (pool, values) => pool.query({ name: 'insert', text: INSERT, values });

const EDIT = 'UPDATE nightloom.notes SET body = $3 WHERE user_id = $1 AND key = $2';
const edit = (pool, values) => pool.query({ name: 'edit', text: EDIT, values });

async function graphileWorker() {
  await peer('graphile-worker').runMigrations({ pgPool: bare });
  const text = `WITH note AS (${INSERT})
    SELECT FROM graphile_worker.add_job('build', json_build_object('user', $1::text), job_key := $1::text,
      run_at := now() + interval '${quietMs} ms')`;
  return {
    write: (values) => bare.query({ name: 'insert-and-add-job', text, values }),
    waiting: 'SELECT count(DISTINCT key) FROM graphile_worker.jobs',
  };
}

async function pgBoss() {
  const db = { executeSql: (text, values) => bare.query(text, values) };
  const boss = new (peer('pg-boss').PgBoss)({ db, supervise: false, schedule: false });
  await boss.start();
  await boss.createQueue('build');
  return {
    async write(values) {
      await insert(bare, values);
      await boss.sendDebounced('build', { user: values[0] }, null, quietMs / 1000, values[0]);
    },
    waiting: 'SELECT count(DISTINCT singleton_key) FROM pgboss.job',
  };
}

async function dbos() {
  const { DBOS, DBOSClient, DebouncerClient } = peer('@dbos-inc/dbos-sdk');
  // A launch makes its tables.
  DBOS.setConfig({ name: 'bench', systemDatabaseUrl: bareUrl, enableOTLP: false });
  await DBOS.launch();
  await DBOS.shutdown();
  const client = await DBOSClient.create({ systemDatabaseUrl: bareUrl, systemDatabasePool: bare });
  const debouncer = new DebouncerClient(client, { workflowName: 'build' });
  return {
    async write(values) {
      await insert(bare, values);
      await debouncer.debounce(values[0], quietMs, values[0]);
    },
    waiting: 'SELECT count(DISTINCT deduplication_id) FROM dbos.workflow_status',
  };
}

async function temporal() {
  const { workflow } = new Client({ connection: await Connection.connect({ address: temporalAddress }) });
  const signal = { taskQueue: 'bench', signal: 'contentChanged', signalArgs: [] };
  return {
    async write(values) {
      await insert(bare, values);
      await workflow.signalWithStart('build', { ...signal, workflowId: `bench:${values[0]}` });
    },
  };
}

const WAYS = {
  'no trigger': { write: (values) => insert(bare, values) },
  Nightloom: { write: (values) => insert(nightloom, values) },
  'no trigger, edits': { write: (values) => edit(bare, values), edits: true },
  'Nightloom, edits': { write: (values) => edit(nightloom, values), edits: true },
  'Graphile Worker': await graphileWorker(),
  'pg-boss': await pgBoss(),
  DBOS: await dbos(),
  'a Temporal signal': await temporal(),
};

let serial = 0;
/** Users take turns. Keys come in no order, as a person's do. */
function nextNote() {
  const n = serial++;
  return [`user-${n % users}`, `notes/${(Math.imul(n, 2654435761) >>> 0).toString(36)}.md`, `${n} ${body}`];
}

/** Of notes that the scene has made, and so many that none is edited twice before it is logged. */
function nextEdit() {
  const n = serial++;
  return [`user-${n % users}`, `edited/${Math.floor(n / users) % editedEach}.md`, `${n} ${body}`];
}

for await (const line of createInterface(process.stdin)) {
  const { way, forMs } = JSON.parse(line);
  const { write, waiting, edits } = WAYS[way];
  const [before, until] = [serial, performance.now() + forMs];
  async function keepWriting() {
    while (performance.now() < until) await write(edits ? nextEdit() : nextNote());
  }
  await Promise.all(Array.from({ length: connections }, keepWriting));
  const writes = serial - before;
  if (waiting && Number((await bare.query(waiting)).rows[0].count) < Math.min(users, writes)) {
    throw new Error(`${way} does not hold a job for each user.`);
  }
  writeSync(3, `${JSON.stringify({ writes })}\n`);
}
process.exit();
