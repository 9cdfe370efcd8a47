import { Transform } from 'node:stream';
import { type JSONRPCErrorResponse, ProtocolErrorCode } from '@modelcontextprotocol/server';
import { ExcessiveJson, parseBoundedJson } from '../../platform/text/bounded-json.ts';

const NEWLINE = 0x0a;
/** This much is kept of each end of a line. */
const END_BYTES = 1024;

const SCALAR = String.raw`\s*(?:-?\d+|"(?:[^"\\]|\\.)*")\s*`;
const MEMBER = String.raw`\s*"\w+"\s*:${SCALAR}`;
/** Only a request's `params` nest, so its id stands among the plain members either before or after them. */
const ID_AT_START = new RegExp(String.raw`^\s*\{(?:${MEMBER},)*\s*"id"\s*:(${SCALAR})[,}]`);
const ID_AT_END = new RegExp(String.raw`,\s*"id"\s*:(${SCALAR})(?:,${MEMBER})*\}\s*$`);

function idOf(start: Buffer, end: Buffer): { id?: string | number } {
  const [, id = ''] = ID_AT_START.exec(String(start)) ?? ID_AT_END.exec(String(end)) ?? [];
  try {
    return { id: JSON.parse(id) };
  } catch {
    return {};
  }
}

function faultOf(line: Buffer): JSONRPCErrorResponse['error'] | undefined {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(line);
    if (text.trim() !== '') parseBoundedJson(text);
  } catch (error) {
    if (error instanceof ExcessiveJson) return { code: ProtocolErrorCode.InvalidRequest, message: error.message };
    const message = `is not valid ${error instanceof SyntaxError ? 'JSON' : 'UTF-8'}`;
    return { code: ProtocolErrorCode.ParseError, message };
  }
}

/**
 * Passes on the lines that are JSON within the bounds of the HTTP API, and gives `refuse` the answer to any other.
 * The SDK's own reader bounds no nesting, and hangs up on a long line without a word.
 */
export function boundedMessages(maxBytes: number, refuse: (answer: JSONRPCErrorResponse) => void): Transform {
  const tooLong = { code: ProtocolErrorCode.InvalidRequest, message: `is over the limit of ${maxBytes / 2 ** 20} MB` };
  let [parts, bytes, end] = [[] as Buffer[], 0, Buffer.alloc(0)];
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      for (let rest = chunk; rest.length > 0; ) {
        const part = rest.subarray(0, rest.indexOf(NEWLINE) + 1 || rest.length);
        rest = rest.subarray(part.length);
        if (bytes <= maxBytes) parts.push(part);
        bytes += part.length;
        end = Buffer.concat([end, part.subarray(-END_BYTES)]).subarray(-END_BYTES);
        if (part.at(-1) !== NEWLINE) continue;

        const line = Buffer.concat(parts);
        const fault = bytes - 1 > maxBytes ? tooLong : faultOf(line);
        if (fault) {
          const error = { ...fault, message: `Nothing was done. The message ${fault.message}.` };
          refuse({ jsonrpc: '2.0', ...idOf(line.subarray(0, END_BYTES), end), error });
        } else this.push(line);
        [parts, bytes, end] = [[], 0, Buffer.alloc(0)];
      }
      done();
    },
  });
}
