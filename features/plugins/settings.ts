import { z } from 'zod';
import { storable } from '../../platform/markdown/limits.ts';
import { Problem } from '../../platform/problem.ts';

const LONGEST_VALUE = 8192;

export const settingValue = z.union([z.string(), z.number(), z.boolean()]);
export type Values = Record<string, z.infer<typeof settingValue>>;

export const settingField = z
  .strictObject({
    type: z.enum(['string', 'number', 'boolean', 'url', 'path']),
    description: z.string().default(''),
    required: z.boolean().default(false),
    secret: z.boolean().default(false),
    operator_only: z.boolean().default(false),
    default: settingValue.optional(),
  })
  .transform((field) => ({ ...field, operator_only: field.operator_only || field.type === 'path' }));
export type Field = z.output<typeof settingField>;

export interface SettingsSchema {
  settings: Record<string, Field>;
  /** Exactly one of these must be given, unless there are none. */
  one_of: string[];
}

export const fieldOf = (schema: SettingsSchema | undefined, name: string) =>
  schema && Object.hasOwn(schema.settings, name) ? schema.settings[name] : undefined;

/** It never quotes the value, which may be a secret. */
export function faultOf({ type, secret }: Field, value: unknown): string | undefined {
  if (type === 'number' || type === 'boolean') return typeof value === type ? undefined : `Expected a ${type}`;
  if (typeof value !== 'string' || value === '' || value.length > LONGEST_VALUE || storable(value) !== value) {
    return `Expected a text of 1 to ${LONGEST_VALUE} characters`;
  }
  if (type === 'path') return value.startsWith('/') ? undefined : 'Expected an absolute path';
  if (type !== 'url') return undefined;
  const url = URL.canParse(value) ? new URL(value) : undefined;
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:') return 'Expected an http or https URL';
  return !secret && (url.username || url.password) ? 'Expected a URL without a login, since it is shown' : undefined;
}

/** Throws unless the values fit the schema and their giver may give them. Returns them with the defaults. */
export function checkSettings(schema: SettingsSchema, values: Values, byOperator: boolean): Values {
  const [fields, given] = [Object.entries(schema.settings), Object.keys(values)];
  const reserved = byOperator ? undefined : given.find((name) => fieldOf(schema, name)?.operator_only);
  if (reserved) throw new Problem('forbidden', `Only the operator may give the setting ${reserved}.`);

  const known = fields.map(([name]) => name).join(', ') || 'none';
  const faults = [
    ...given.flatMap((name) => {
      const field = fieldOf(schema, name);
      const fault = field ? faultOf(field, values[name]) : `There is no such setting. The plugin has ${known}`;
      return fault ? [`${name.slice(0, 60)}: ${fault}.`] : [];
    }),
    ...fields
      .filter(([name, field]) => field.required && field.default === undefined && !given.includes(name))
      .map(([name]) => `${name}: It is required.`),
  ];
  if (schema.one_of.length > 0 && schema.one_of.filter((name) => given.includes(name)).length !== 1) {
    faults.push(`Give exactly one of ${schema.one_of.join(', ')}.`);
  }
  if (faults.length > 0) throw new Problem('invalid', `The settings are not valid. ${faults.slice(0, 5).join(' ')}`);
  const defaults = fields.flatMap(([name, field]) => (field.default === undefined ? [] : [[name, field.default]]));
  return { ...Object.fromEntries(defaults), ...values };
}

export function splitSecrets(schema: SettingsSchema | undefined, values: Values) {
  const pick = (secret: boolean): Values =>
    Object.fromEntries(Object.entries(values).filter(([name]) => (fieldOf(schema, name)?.secret ?? false) === secret));
  return { settings: pick(false), secrets: pick(true) };
}
