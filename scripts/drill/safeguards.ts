import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../platform/package-root.ts';

/** Each is taken out of the drill's own database, or out of a copy of dist/. */
export const SAFEGUARDS: Record<string, { statement?: string; patch?: [file: string, from: RegExp, to: string] }> = {
  'write-trigger': { statement: 'DROP TRIGGER notes_outbox_insert ON nightloom.notes' },
  'finished-answers': { patch: ['models/ollama.js', /answer\.done && answer\.done_reason === 'stop'/, 'true'] },
  'charge-key': {
    patch: [
      'features/billing/charge-webhook.js',
      /'idempotency-key': charge\.key/,
      "'idempotency-key': crypto.randomUUID()",
    ],
  },
  'message-id': {
    patch: ['features/notifications/channels/webhook.js', /\(secret, message\.id,/, '(secret, crypto.randomUUID(),'],
  },
  heartbeat: { patch: ['workflow-bundle.js', /HEARTBEAT_TIMEOUT_MS = 10 \*/, 'HEARTBEAT_TIMEOUT_MS = 25 *'] },
};

export function patched([file, from, to]): string {
  const text = readFileSync(packagePath('dist', file), 'utf8');
  if (!from.test(text)) throw new Error(`dist/${file} no longer holds ${from}.`);
  return text.replace(from, to);
}

/** Gives the root of the package to run. */
export async function turnOff(names: string[], db, folder: string): Promise<string> {
  const chosen = names.map((name) => SAFEGUARDS[name]);
  for (const { statement } of chosen) if (statement) await db.pool.query(statement);
  const patches = chosen.flatMap(({ patch }) => (patch ? [patch] : []));
  if (patches.length === 0) return packagePath();

  const root = join(folder, 'package');
  for (const name of ['dist', 'package.json']) cpSync(packagePath(name), join(root, name), { recursive: true });
  for (const name of ['node_modules', 'platform', 'plugins']) symlinkSync(packagePath(name), join(root, name));
  for (const patch of patches) writeFileSync(join(root, 'dist', patch[0]), patched(patch));
  return root;
}
