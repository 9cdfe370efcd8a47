import type { Services } from '../../activities/services.ts';
import { columns, jsonOption, report } from '../../platform/system/terminal.ts';
import { scheduleId } from '../../workflows/contract.ts';
import type { CliCommand } from '../feature.ts';
import { pauseJob, resumeJob } from './pauses.ts';

async function list({ jobs, dispatcher }: Services, flags: { json?: boolean }): Promise<void> {
  const found = await Promise.all(
    jobs.map(async ({ name }) => {
      const schedule = await dispatcher.schedule(name);
      if (!schedule) return [];
      const { paused, note, nextRunAt } = schedule;
      return { id: scheduleId(name), job: name, paused, note, next_run_at: nextRunAt?.toISOString() ?? null };
    }),
  );
  const items = found.flat();
  const rows = items.map(({ job, id, paused, next_run_at }) => [job, id, paused ? 'paused' : (next_run_at ?? 'never')]);
  report(flags, { items, next: null }, () =>
    items.length > 0
      ? columns([['JOB', 'SCHEDULE', 'NEXT RUN'], ...rows])
      : 'There are no Schedules. `nightloom up` makes them when the scheduler is on.',
  );
}

export const schedulesCommand: CliCommand = (program, withServices) => {
  const schedules = program.command('schedules').description("list, pause and resume the jobs' Schedules");
  schedules
    .command('list', { isDefault: true })
    .description('show each Schedule and its next run')
    .addOption(jsonOption())
    .action((flags) => withServices((services) => list(services, flags), { needsService: true }));

  const changes = [
    {
      name: 'pause',
      about: "hold all of a job's runs but those that a person asks for",
      change: pauseJob,
      said: 'is paused',
    },
    { name: 'resume', about: "lift a job's pause", change: resumeJob, said: 'runs again' },
  ];
  for (const { name, about, change, said } of changes) {
    schedules
      .command(`${name} <job>`)
      .description(about)
      .addOption(jsonOption())
      .action((job: string, flags) =>
        withServices(async (services) => report(flags, await change(services, job), () => `${job} ${said}.`), {
          needsService: true,
        }),
      );
  }
};
