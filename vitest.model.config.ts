import { defineConfig } from 'vitest/config';
import type { Reporter } from 'vitest/node';

/** Vitest succeeds when every test was skipped, as under a filter that matches none. */
const failIfNothingRan: Reporter = {
  onTestRunEnd(modules) {
    if (modules.some(({ children }) => [...children.allTests()].some((test) => test.result().state !== 'skipped')))
      return;
    console.error('No test ran against the model.');
    process.exitCode = 1;
  },
};

export default defineConfig({
  test: {
    include: ['test/model/**/*.test.ts'],
    globalSetup: ['test/model/global-setup.ts', 'test/support/global-setup.ts'],
    setupFiles: ['test/support/each-file.ts'],
    // The files share one model, which answers one call at a time.
    fileParallelism: false,
    reporters: ['verbose', failIfNothingRan],
    testTimeout: 600_000,
    hookTimeout: 120_000,
    teardownTimeout: 30_000,
  },
});
