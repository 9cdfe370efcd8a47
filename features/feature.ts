import type { Command } from 'commander';
import type { Job } from '../activities/job.ts';
import type { Services } from '../activities/services.ts';
import type { Lifetime } from '../platform/system/lifetime.ts';
import type { Routes } from './route.ts';
import type { Tool } from './tool.ts';

/** What a feature's `index.ts` offers the hosts. Its named exports are for other features. */
export interface Feature {
  /** Those that share a lane run in this order. */
  jobs?: Job[];
  routes?: Routes[];
  /** By the name of their set. A client may choose sets, and several features may add to one. */
  tools?: Record<string, Tool[]>;
  commands?: CliCommand[];
}

/** Adds one command to the program. */
export type CliCommand = (program: Command, withServices: WithServices) => void;

/** Connects to the home's service or its database for as long as `work` takes. */
export type WithServices = <T>(
  work: (services: Services, connection: Connection) => Promise<T>,
  options?: ConnectOptions,
) => Promise<T>;

export interface Connection {
  services: Services;
  /** The `nightloom up` that runs in this home, if there is one. */
  service: { pid: number } | undefined;
  lifetime: Lifetime;
}

export interface ConnectOptions {
  /** The job that it names. A wrong name is the likelier mistake, and is reported before a missing service. */
  job?: string;
  /** It is of no use without a service, so no embedded database is started for it. */
  needsService?: boolean;
  /** In a home that has no database yet, it makes one. */
  makesDatabase?: boolean;
  /** Leaves the database as it is, and does not mind if it is down. */
  untouched?: boolean;
  /** The service's settings only fill in those that this process lacks. */
  ownSettingsWin?: boolean;
}
