import { exec } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { graphEvolve } from '../../features/graph/job.ts';
import { wikiLint } from '../../features/lint/job.ts';
import { tagSweep } from '../../features/tags-titles/tag-sweep-job.ts';
import { packagePath } from '../../platform/package-root.ts';
import { startNightloom } from '../support/nightloom.ts';
import { tempFolder, temporalCli, until } from '../support/servers.ts';
import { endedRun, runsOf } from '../support/small-jobs.ts';

/** The page's `temporal` commands, by the heading above them. */
function documentedCommands(): Map<string, string[]> {
  const page = readFileSync(packagePath('docs/temporal.md'), 'utf8').replaceAll('\\\n', '');
  const sections = page.split(/^#+ /m).map((text) => [text.split('\n')[0], text.match(/^temporal .*/gm)] as const);
  return new Map(sections.filter(([, commands]) => commands));
}

test("the manual's commands do what it says, with the real Temporal CLI", async () => {
  const app = await startNightloom({
    temporal: true,
    jobs: [graphEvolve, wikiLint, tagSweep],
    env: { NIGHTLOOM_EVOLVE_QUIET: '1h' },
  });
  const { TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE } = app.env;
  const env = { HOME: tempFolder(), CLI: temporalCli(), TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE };
  const commands = documentedCommands();
  const followed = new Set();
  async function follow(heading) {
    followed.add(heading);
    const script = commands.get(heading).map((command) => command.replace('temporal', '"$CLI"'));
    return (await promisify(exec)(script.join(' && '), { env })).stdout;
  }
  const lintIsPaused = async () => (await app.services.dispatcher.schedule('wiki-lint')).paused;

  await until('all are listed', async () => {
    const listed = await follow('Schedules');
    return ['graph-evolve', 'tag-sweep'].every((job) => listed.includes(`nightloom-${job}`));
  });

  await follow('Pause');
  expect(await lintIsPaused()).toBe(true);
  await app.write('mei', { 'tea.md': 'Oolong uses Charcoal. See [[nowhere]].' });
  await follow('Trigger');
  expect((await endedRun(app, 'wiki-lint')).triggers).toContain('schedule');
  await follow('Resume');
  expect(await lintIsPaused()).toBe(false);

  await follow('Backfill');
  await endedRun(app, 'tag-sweep');
  await until('each day has had its tick', async () => (await runsOf(app, 'tag-sweep')).length >= 3);

  await until('the graph waits for quiet', async () => (await follow('Query')).includes('"state":"waiting"'));
  await follow('Signal');
  await until('it is built', async () => (await follow('Query')).includes('"builds":1'));
  expect(followed).toEqual(new Set(commands.keys()));
});
