// Bundles the workflows ahead of time, which spares every worker some seconds at its start.
import { writeFile } from 'node:fs/promises';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { packagePath } from '../platform/package-root.ts';

const { code } = await bundleWorkflowCode({
  workflowsPath: packagePath('workflows/index.ts'),
  preloadModules: [packagePath('workflows/sandbox.ts')],
  logger: new DefaultLogger('WARN'),
});
await writeFile(process.argv[2] ?? packagePath('dist/workflow-bundle.js'), code);
