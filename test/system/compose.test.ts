import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { packagePath } from '../../platform/package-root.ts';

test("Postgres's password reaches each client in the one variable that is neither quoted nor escaped on the way", () => {
  const compose = parse(readFileSync(packagePath('docker-compose.yml'), 'utf8'), { merge: true });
  const carriers = Object.entries<any>(compose.services).flatMap(([service, { environment = {} }]) =>
    Object.keys(environment)
      .filter((name) => environment[name].includes('POSTGRES_PASSWORD'))
      .map((name) => `${service} ${name}`),
  );
  expect(carriers).toEqual([
    'nightloom PGPASSWORD',
    'postgres POSTGRES_PASSWORD',
    'temporal-schema PGPASSWORD',
    'temporal PGPASSWORD',
  ]);
});
