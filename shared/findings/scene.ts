import type { Settings } from '../config/settings.ts';
import type { Dated } from '../memory/dated.ts';
import type { FreeMetrics, JobFacts, ReplicaFacts } from '../memory/facts.ts';
import type { KnownIntegration, Memory } from '../memory/memory.ts';
import type { Reading } from '../reading.ts';
import { quoteForShell } from '../text.ts';
import type { Instant } from '../time.ts';
import type { Warehouse } from '../warehouse.ts';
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
export interface Scene {
  now: Instant;
  warehouse: Warehouse;
  settings: Settings;
  memory: Memory;
  watched: Watched;
  metrics?: Reading<FreeMetrics>;
  /** The stall and lag clocks run from here, after a pause or a maintenance window. */
  resumedAt?: Instant;
  /** The database user, as far as it is known, for the GRANT that is offered as a cure. */
  databaseUser: string;
  /** The deployed stage whose memory this is. A command needs it to see the same files. */
  stage?: string;
}

/** A command line about this warehouse, or about one of its feeds, ready to paste. */
export function commandFor(
  { warehouse, stage }: Pick<Scene, 'warehouse' | 'stage'>,
  verb: string,
  subject?: string,
): string {
  const words = [
    verb,
    subject && quoteForShell(subject),
    `--${warehouse.kind} ${warehouse.name}`,
    stage && `--stage ${stage}`,
  ];
  return `ingest-watch ${words.filter(Boolean).join(' ')}`;
}
