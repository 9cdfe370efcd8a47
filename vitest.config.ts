import { defineConfig } from 'vitest/config';
import { BaseSequencer, type Reporter, type TestSpecification } from 'vitest/node';

/** These mock modules, set up the SDK in their own way or load pdf.js, which replaces built-ins with slow polyfills. */
const ALONE = ['vault-sync', 'vault-watch', 'replay', 'document-formats', 'servers/conda', 'servers/postgres'].map(
  (name) => `test/**/${name}.test.ts`,
);

/** These take longest, and would hold up the end of a run if they began late. */
const LONG = /\/(checklist|graphify|graph-debounce|billing-crashes|page|command-line|postgres)\.test\.ts$/;

class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const isLong = (file: TestSpecification) => Number(LONG.test(file.moduleId));
    return (await super.sort(files)).sort((a, b) => isLong(b) - isLong(a));
  }
}

/** Vitest succeeds when every test was skipped, as under a filter that matches none. */
const failIfNothingRan: Reporter = {
  onTestRunEnd(modules) {
    if (modules.some(({ children }) => [...children.allTests()].some((test) => test.result().state !== 'skipped')))
      return;
    console.error('No test ran.');
    process.exitCode = 1;
  },
};

const EACH_FILE = {
  setupFiles: ['test/support/each-file.ts'],
  experimental: { fsModuleCache: true },
  testTimeout: 480_000,
  hookTimeout: 480_000,
  expect: { poll: { timeout: 180_000, interval: 150 } },
};

export default defineConfig({
  test: {
    // The others run only when `--project` names them.
    project: ['together', 'alone'],
    globalSetup: ['test/support/global-setup.ts'],
    teardownTimeout: 30_000,
    reporters: ['default', failIfNothingRan],
    // Tests also wait for timers, so there are more than a small machine has cores.
    maxWorkers: 4,
    sequence: { sequencer: LongestFirst },
    projects: [
      {
        test: {
          ...EACH_FILE,
          name: 'together',
          include: ['test/**/*.test.ts'],
          exclude: ['test/model/**', 'test/package/**', 'test/release/**', ...ALONE],
          // Files share their process, and workflows run in its main thread. Else much time goes into loading code.
          isolate: false,
          env: { TEMPORAL_DEBUG: '1' },
          execArgv: ['--max-semi-space-size=32'],
        },
      },
      { test: { ...EACH_FILE, name: 'alone', include: ALONE } },
      // Whole processes that are killed, frozen or fed gigabytes. The default run keeps a quick test of each kind.
      { test: { ...EACH_FILE, name: 'release', include: ['test/release/*.test.ts'] } },
      {
        test: {
          ...EACH_FILE,
          name: 'model',
          include: ['test/model/**/*.test.ts'],
          globalSetup: ['test/model/global-setup.ts'],
          // The files share one model, which answers one call at a time.
          fileParallelism: false,
          testTimeout: 600_000,
        },
      },
      // The installed package starts its own servers. The limits leave room for a first run, which downloads them.
      { test: { name: 'package', include: ['test/package/*.test.ts'], testTimeout: 600_000, hookTimeout: 900_000 } },
      { test: { ...EACH_FILE, name: 'histories', include: ['test/engine/record-histories.ts'] } },
    ],
  },
});
