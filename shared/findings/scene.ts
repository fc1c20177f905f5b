import type { CommandTarget } from '../command-line.ts';
import type { Settings } from '../config/settings.ts';
import type { Dated } from '../memory/dated.ts';
import type { FreeMetrics, JobFacts, ReplicaFacts } from '../memory/facts.ts';
import type { KnownIntegration, Memory } from '../memory/memory.ts';
import type { Reading } from '../reading.ts';
import type { Instant } from '../time.ts';
import type { Subject } from './finding.ts';

/** The newest version of everything that is watched, whether present or gone. */
export interface Watched {
  jobs: Dated<JobFacts>[];
  replicas: Dated<ReplicaFacts>[];
  integrations: Dated<KnownIntegration>[];
  /** Named in the configuration and never found. */
  expected: Subject[];
  retired: Subject[];
}

/** All that the rules are given. */
export interface Scene extends CommandTarget {
  now: Instant;
  settings: Settings;
  memory: Memory;
  watched: Watched;
  metrics?: Reading<FreeMetrics>;
  /** The stall and lag clocks run from here, after a pause or a maintenance window. */
  resumedAt?: Instant;
  /** The database user, as far as it is known, for the GRANT that is offered as a cure. */
  databaseUser: string;
}
