import { z } from 'zod';
import { messageOf } from '../../platform/problem.ts';
import { DAY, formatDuration, parseDuration, SECOND } from '../../workflows/rules/duration.ts';
import { LONGEST_PLUGIN_MS } from '../../workflows/rules/time-limits.ts';
import { faultOf, settingField } from './settings.ts';

export const PLUGIN_JOB = 'plugin-sync';
export const MANIFEST_FILE = 'plugin.json';

export const sourceOf = (plugin: string) => `plugin:${plugin}`;
/** A plugin's notes lie in a folder of its name, so that no two plugins claim one key. */
export const keyPrefixOf = (plugin: string) => `${plugin}/`;

export const pluginId = z
  .string()
  .max(48)
  .regex(/^[a-z][a-z\d]*(-[a-z\d]+)*$/, 'Expected lower-case words joined by hyphens');

const duration = (longestMs: number) =>
  z
    .string()
    .transform((text) => parseDuration(text) ?? 0)
    .refine((ms) => ms >= SECOND && ms <= longestMs, `Expected a duration from 1s to ${formatDuration(longestMs)}`);

const manifest = z.strictObject({
  id: pluginId,
  summary: z.string().default(''),
  command: z.array(z.string().regex(/^[^\0]+$/), 'Expected a list: the program, then its arguments').min(1),
  interval: duration(365 * DAY),
  time_limit: duration(LONGEST_PLUGIN_MS),
  settings: z.record(z.string().regex(/^[a-z][a-z\d_]*$/), settingField).default({}),
  one_of: z.array(z.string()).default([]),
});

export type Manifest = Omit<z.output<typeof manifest>, 'interval' | 'time_limit'> & {
  intervalMs: number;
  limitMs: number;
};

/** `error` says why it cannot run. */
export type Reading = { manifest: Manifest; error?: undefined } | { manifest?: undefined; error: string };

function contradictions({ id, settings, one_of }: z.output<typeof manifest>, folderName: string): string[] {
  return [
    ...(id === folderName ? [] : [`id: Expected the folder's name, ${JSON.stringify(folderName)}`]),
    ...one_of.filter((name) => !Object.hasOwn(settings, name)).map((name) => `one_of: ${name} is no setting`),
    ...Object.entries(settings).flatMap(([name, field]) => {
      if (field.default === undefined) return [];
      const fault = field.secret ? 'A secret can have none' : faultOf(field, field.default);
      return fault ? [`settings.${name}.default: ${fault}`] : [];
    }),
  ];
}

export function readManifest(text: string, folderName: string): Reading {
  const invalid = (faults: string[]) => ({ error: `Its ${MANIFEST_FILE} is not valid. ${faults.join('. ')}.` });
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    return invalid([`It is not JSON${messageOf(error).match(/ at position \d+/) ?? ''}`]);
  }
  const { data, error } = manifest.safeParse(json);
  if (error) return invalid(error.issues.map(({ path, message }) => [path.join('.') || [], message].flat().join(': ')));
  const faults = contradictions(data, folderName);
  const { interval, time_limit, ...rest } = data;
  return faults.length > 0 ? invalid(faults) : { manifest: { ...rest, intervalMs: interval, limitMs: time_limit } };
}
