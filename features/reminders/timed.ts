import { say } from '../../platform/system/terminal.ts';
import type { Connection } from '../feature.ts';

/** With a given Postgres, the service may well be on another machine. */
export function warnUnlessRunning({ service, services }: Connection): void {
  if (!service && !services.settings.databaseUrl)
    say('Nightloom is not running, and sends nothing until it is started.');
}
