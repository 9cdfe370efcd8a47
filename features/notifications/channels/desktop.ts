import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { codeOf } from '../../../platform/problem.ts';
import { DeliveryError, type Message, type Notifier } from './notifier.ts';
import { splitMessage } from './split-message.ts';

/** A banner shows a few lines. The whole text is in the inbox. */
const BANNER_LENGTH = 500;

const APPLESCRIPT = ['on run argv', 'display notification (item 2 of argv) with title (item 1 of argv)', 'end run'];

/** Shows a banner on this machine. The text is only ever an argument after `--`, and no shell is involved. */
export function desktopNotifier(platform: NodeJS.Platform = process.platform): Notifier {
  return {
    parts: () => 1,
    async send(message, _part, signal) {
      const { program, args } = command(platform, message);
      try {
        await promisify(execFile)(program, args, { signal, killSignal: 'SIGKILL' });
      } catch (error) {
        throw explain(error, program, signal);
      }
    },
  };
}

function command(platform: NodeJS.Platform, { job, level, text }: Message): { program: string; args: string[] } {
  const title = job ? `Nightloom: ${job}` : 'Nightloom';
  // An argument cannot hold a NUL, and other control characters show as rubbish.
  const printable = text.replace(/(?![\n\t])\p{Cc}/gu, '');
  const [opening = '', more] = splitMessage(printable.slice(0, 10 * BANNER_LENGTH), BANNER_LENGTH);
  const body = more ? `${opening.trimEnd()}…` : opening;
  if (platform === 'darwin') {
    return { program: 'osascript', args: [...APPLESCRIPT.flatMap((line) => ['-e', line]), '--', title, body] };
  }
  const urgency = level === 'error' ? 'critical' : 'normal';
  return { program: 'notify-send', args: ['--app-name=Nightloom', `--urgency=${urgency}`, '--', title, inert(body)] };
}

/** notify-send expands backslash escapes in the body, and the desktop then reads it as markup. */
function inert(body: string): string {
  return body.replaceAll('\\', '\\\\').replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** The error itself is dropped, because it quotes the command line. */
function explain(error: unknown, program: string, signal: AbortSignal): unknown {
  if (signal.aborted) {
    if (!(signal.reason instanceof Error && signal.reason.name === 'TimeoutError')) return signal.reason;
    return new DeliveryError('timeout', `${program} did not finish in time.`, { permanent: false });
  }
  if (codeOf(error) === 'ENOENT') {
    const remedy = 'Install it (on Linux it comes with libnotify), or turn desktop notifications off.';
    return new DeliveryError('not_installed', `${program} is not on the PATH. ${remedy}`, { permanent: true });
  }
  const cause = `${program} failed. It needs a desktop that someone is logged in to.`;
  return new DeliveryError('desktop_failed', cause, { permanent: false });
}
