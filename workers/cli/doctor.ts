import type { CliCommand } from '../../features/feature.ts';
import { messageOf } from '../../platform/problem.ts';
import { type Lifetime, withLifetime } from '../../platform/system/lifetime.ts';
import { jsonOption, report } from '../../platform/system/terminal.ts';
import { jobWarnings, loadJobs, servedJobs } from '../jobs.ts';
import { readSettings } from '../settings.ts';
import { type Check, failed, ok, warning } from './doctor/check.ts';
import { checkEncoders } from './doctor/encoders.ts';
import { checkGraphify } from './doctor/graphify.ts';
import { checkHome, checkNode } from './doctor/machine.ts';
import { checkModels } from './doctor/model.ts';
import { checkService } from './doctor/service.ts';

const MEND_SETTING = 'Correct it in the environment or in .env.';

async function readSetup() {
  const settings = readSettings(process.env);
  return { settings, jobs: await loadJobs(settings) };
}

async function examine(lifetime: Lifetime): Promise<Check[]> {
  const node = await checkNode();
  try {
    await readSetup();
  } catch (error) {
    return [node, failed('settings', messageOf(error), MEND_SETTING)];
  }
  const service = await checkService(lifetime);
  // Connecting has added the settings of the running service, if there is one.
  const { settings, jobs } = await readSetup();
  const doubts = jobWarnings(jobs, settings).map((doubt) => warning('settings', doubt, MEND_SETTING));
  return [
    node,
    ...(doubts.length > 0 ? doubts : [ok('settings', 'They are valid.')]),
    await checkHome(settings),
    ...service,
    ...(await checkModels(settings, servedJobs(jobs, settings))),
    ...(await checkEncoders(settings)),
    ...(await checkGraphify(settings)),
  ];
}

function linesOf({ name, state, detail, mend }: Check): string[] {
  const head = `${(state === 'failed' ? 'FAILED' : state).padEnd(9)}${name.padEnd(11)}`;
  const lines = [...detail.split('\n'), ...(mend ? [mend] : [])];
  return lines.map((line, index) => (index === 0 ? head : ' '.repeat(head.length)) + line);
}

export const doctorCommand: CliCommand = (program) => {
  program
    .command('doctor')
    .description('check the settings, the servers, the model and the workers')
    .addOption(jsonOption())
    .action(async (flags) => {
      const checks = await withLifetime(examine);
      const passed = checks.every(({ state }) => state !== 'failed');
      report(flags, { ok: passed, checks }, () => checks.flatMap(linesOf));
      if (!passed)
        process.exitCode = checks.some(({ name, state }) => name === 'settings' && state === 'failed') ? 2 : 1;
    });
};
