import { ENCODERS, ROLES, type Role } from '../../../models/encoders/catalogue.ts';
import { checkedPaths, missingPart } from '../../../models/encoders/files.ts';
import { messageOf } from '../../../platform/problem.ts';
import type { Settings } from '../../../platform/settings.ts';
import { type Check, failed, ok, skipped, warning } from './check.ts';

async function checkEncoder(settings: Settings, role: Role): Promise<Check> {
  const { repository, loss } = ENCODERS[role];
  const missing = missingPart(settings, role);
  if (missing) return warning(role, loss, missing.message);
  return checkedPaths(settings, role).then(
    () => ok(role, `${repository}, built in`),
    (error) => failed(role, loss, messageOf(error)),
  );
}

export async function checkEncoders(settings: Settings): Promise<Check[]> {
  if (!settings.encoders) return [skipped('encoders', 'NIGHTLOOM_ENCODERS is off.')];
  return Promise.all(ROLES.map((role) => checkEncoder(settings, role)));
}
