// Writes the typed client's table of routes, from the OpenAPI document that the routes themselves give.
import { writeFile } from 'node:fs/promises';
import { packagePath } from '../platform/package-root.ts';
import { CATALOGUE } from '../workers/features.ts';
import { clientTypes, type OpenApi } from '../workers/http/client-types.ts';
import { buildApp } from '../workers/http/server.ts';
import { readSettings } from '../workers/settings.ts';
import { wire } from '../workers/wiring.ts';

// Routes are only declared here, so nothing is ever connected.
const servers = { databaseUrl: '', temporal: { address: null, namespace: 'default', embedded: true } };
const wiring = wire(readSettings({}), CATALOGUE, servers);
const app = await buildApp(wiring.services, { token: '' });
await writeFile(process.argv[2] ?? packagePath('dist/routes.d.ts'), clientTypes(app.swagger() as unknown as OpenApi));
await app.close();
await wiring.close();
