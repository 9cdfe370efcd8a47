import type { Feature } from '../feature.ts';
import { vaultsCommand } from './cli.ts';
import { importCommand } from './import-cli.ts';

export { editFile } from './files/edit.ts';
export { isDigestFolder, isMissing, readBounded, reasonOf } from './files/files.ts';
export { DIGEST_FOLDER_MARK, DIGEST_PROPERTY, isDigestFile } from './files/generated-files.ts';
export {
  describeImport,
  handOverVault,
  keepVaults,
  readVaultsOnce,
  type VaultFlags,
  withVaultFlags,
} from './operations.ts';
export { holdFile, listVaults, type VaultStatus } from './store.ts';

export default {
  commands: [importCommand, vaultsCommand],
} satisfies Feature;
