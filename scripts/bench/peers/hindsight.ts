import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { EMBEDDER, ENCODERS, type Role } from '../../../models/encoders/catalogue.ts';
import { checkedPaths } from '../../../models/encoders/files.ts';
import { packagePath } from '../../../platform/package-root.ts';
import { startPostgres } from '../../../workers/servers/postgres.ts';
import { readSettings } from '../../../workers/settings.ts';
import { installHindsight } from './install.ts';
import { converse } from './programs.ts';

const PADDING = { embedder: '<pad>', reranker: '[PAD]' };

/** Settings that point it at the files of one of Nightloom's encoders. Its tokenizer wants a folder. */
async function encoderSettings(home: string, role: Role, prefix: string) {
  const { weights, tokenizer } = await checkedPaths(readSettings(process.env), role, { discard: false });
  const folder = join(home, role);
  mkdirSync(folder, { recursive: true });
  copyFileSync(tokenizer, join(folder, 'tokenizer.json'));
  const config = {
    tokenizer_class: 'PreTrainedTokenizerFast',
    pad_token: PADDING[role],
    model_input_names: ['input_ids', 'token_type_ids', 'attention_mask'],
  };
  writeFileSync(join(folder, 'tokenizer_config.json'), JSON.stringify(config));
  return {
    [`${prefix}_PROVIDER`]: 'onnx',
    [`${prefix}_ONNX_MODEL_ID`]: ENCODERS[role].repository,
    [`${prefix}_ONNX_MODEL_PATH`]: weights,
    [`${prefix}_ONNX_TOKENIZER_NAME_OR_PATH`]: folder,
  };
}

/** Hindsight on a Postgres of its own in `home`, where what it has stored stays for the next run. */
export async function startHindsight(home: string) {
  const python = await installHindsight();
  const postgres = await startPostgres({ home, say: console.error, engine: 'postgres' });
  const { username, searchParams } = new URL(postgres.url);
  const driver = converse([python, packagePath('scripts/bench/peers/hindsight-driver.py')], home, {
    // With a host in the address, its driver would pass over the socket.
    HINDSIGHT_API_DATABASE_URL: `postgresql://${username}@/postgres?host=${searchParams.get('host')}`,
    PGHOST: searchParams.get('host'),
    HINDSIGHT_API_LLM_PROVIDER: 'none',
    ...(await encoderSettings(home, 'embedder', 'HINDSIGHT_API_EMBEDDINGS')),
    ...(await encoderSettings(home, 'reranker', 'HINDSIGHT_API_RERANKER')),
    // Its defaults for these three are another model's.
    HINDSIGHT_API_EMBEDDINGS_ONNX_MAX_TOKENS: `${EMBEDDER.contextTokens}`,
    HINDSIGHT_API_EMBEDDINGS_ONNX_QUERY_PREFIX: '',
    HINDSIGHT_API_EMBEDDINGS_ONNX_PASSAGE_PREFIX: '',
    HF_HUB_OFFLINE: '1',
    LITELLM_LOCAL_MODEL_COST_MAP: 'True',
  });
  return {
    async store(bank: string, notes: object[]) {
      const stored = join(home, `${bank}.stored`);
      if (!existsSync(stored)) await driver.ask({ bank, notes });
      writeFileSync(stored, '');
    },
    search: async (bank: string, question: string): Promise<string[]> => (await driver.ask({ bank, question })).keys,
    stop: () => driver.stop().then(postgres.stop),
  };
}
