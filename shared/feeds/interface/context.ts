import type { KnownIntegration, Memory } from '../../check/state.ts';
import type { Settings } from '../../config/settings.ts';
import type { CommandTarget } from '../../core/command-line.ts';
import type { FreeMetrics, JobFacts, ReplicaFacts } from '../../core/facts.ts';
import type { Subject } from '../../core/finding.ts';
import type { Reading } from '../../core/reading.ts';
import type { Instant } from '../../core/time.ts';
import type { Dated } from '../../core/versions.ts';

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
