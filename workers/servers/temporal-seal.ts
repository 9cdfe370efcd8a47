import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
import { type DataConverter, defaultPayloadConverter, type Payload } from '@temporalio/common';

// The embedded Temporal has no authentication, so every account on the machine can read it and write to it.
// A key that only the home's owner can read keeps names out of it, and keeps others' instructions out of the workers.

const CIPHER = 'aes-256-gcm';
const SEALED = Buffer.from('binary/encrypted');
const [NONCE_BYTES, TAG_BYTES] = [12, 16];

/** Of a run's result, a graph's status, and the list of queries that Temporal's UI asks for. None names anybody. */
const READABLE_FIELDS = new Set([
  ...['outcome', 'code', 'processed', 'failed', 'rescued'],
  ...['state', 'builds', 'last_success_at', 'next_build_at', 'last_error'],
  ...['definition', 'currentDetails'],
]);

const derive = (key: string, purpose: string) => createHmac('sha256', key).update(purpose).digest();

export const newSealKey = () => randomBytes(32).toString('hex');

/** Stands for a name in a workflow id or a fairness key. Without the key, a guess at the name cannot be checked. */
export const pseudonym = (key: string, name: string) => derive(key, `name:${name}`).toString('hex').slice(0, 16);

/** A bare value is a job's name or an outcome. Whatever says what to work on is an object with other fields. */
function isReadable(payload: Payload): boolean {
  try {
    const value = defaultPayloadConverter.fromPayload(payload);
    return typeof value !== 'object' || Object.keys(value ?? {}).every((field) => READABLE_FIELDS.has(field));
  } catch {
    return false;
  }
}

function seal(secret: Buffer, payload: Payload): Payload {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, secret, nonce);
  const text = Buffer.concat([cipher.update(payload.data ?? Buffer.of()), cipher.final()]);
  return { metadata: { encoding: SEALED }, data: Buffer.concat([nonce, cipher.getAuthTag(), text]) };
}

/** What somebody else wrote reads as nothing. An error would leave the workflow that got it stuck for good. */
function unseal(secret: Buffer, payload: Payload): Payload {
  try {
    const data = Buffer.from(payload.data ?? []);
    const decipher = createDecipheriv(CIPHER, secret, data.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
    decipher.setAuthTag(data.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    const json = Buffer.concat([decipher.update(data.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]);
    return { metadata: { encoding: Buffer.from('json/plain') }, data: json };
  } catch {
    return defaultPayloadConverter.toPayload(undefined);
  }
}

/** Encrypts and authenticates the JSON of every payload but those that the owner reads in Temporal's UI and CLI. */
export function sealedPayloads(key: string | undefined): DataConverter {
  if (key === undefined) return {};
  const secret = derive(key, 'payloads');
  const each = (convert: typeof seal) => async (payloads: Payload[]) =>
    payloads.map((payload) => (isReadable(payload) ? payload : convert(secret, payload)));
  return { payloadCodecs: [{ encode: each(seal), decode: each(unseal) }] };
}
