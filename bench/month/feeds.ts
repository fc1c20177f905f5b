import type { Content } from '../../sandbox/model/bucket.ts';
import type { CopyJob } from '../../sandbox/model/copy-job.ts';
import type { Replica } from '../../sandbox/model/replica.ts';
import type { Warehouse } from '../../sandbox/model/warehouse.ts';
import type { Random } from '../../sandbox/random.ts';
import { DAY_MS, HOUR_MS, type Instant, MINUTE_MS, toDate } from '../../shared/core/time.ts';

export const PROFILES = ['mostly idle', 'office hours', 'always busy'] as const;
export type Profile = (typeof PROFILES)[number];

interface Rhythm {
  name: 'daily' | 'hourly' | 'busy';
  everyMs: number;
  jitterMs: number;
  /** How long the bucket's lifecycle rule keeps a file, which is also the history that the monitor finds. */
  keptMs: number;
  officeOnly?: boolean;
}

const DAILY: Rhythm = { name: 'daily', everyMs: DAY_MS, jitterMs: 20 * MINUTE_MS, keptMs: 30 * DAY_MS };
const HOURLY: Rhythm = { name: 'hourly', everyMs: HOUR_MS, jitterMs: 4 * MINUTE_MS, keptMs: 8 * DAY_MS };
const BUSY: Rhythm = {
  name: 'busy',
  everyMs: 15 * MINUTE_MS,
  jitterMs: MINUTE_MS,
  keptMs: 15 * DAY_MS,
  officeOnly: true,
};

const FEW_JOBS: [Rhythm, number][] = [
  [BUSY, 2],
  [HOURLY, 2],
  [DAILY, 2],
];

/** The bill is taken from the first, which pays for the most looks. The others get SQL often, and are slow to run. */
const MIXES: Record<Profile, [Rhythm, number][]> = {
  'mostly idle': [
    [HOURLY, 6],
    [DAILY, 14],
  ],
  'office hours': FEW_JOBS,
  'always busy': FEW_JOBS,
};

export function isOfficeHour(time: Instant): boolean {
  const date = toDate(time);
  return date.getUTCDay() % 6 !== 0 && date.getUTCHours() >= 8 && date.getUTCHours() < 18;
}

/** A job and its producer. */
export class Feed {
  readonly job: CopyJob;
  readonly rhythm: Rhythm['name'];
  readonly arrivals: Instant[] = [];
  /** The keys delivered since the start. */
  readonly keys: string[] = [];
  /** What the producer does in place of a plain delivery. */
  mischief?: () => void;
  #keptMs: number;

  constructor(job: CopyJob, rhythm: Rhythm, random: Random, end: Instant) {
    const { clock } = job.warehouse;
    this.job = job;
    this.rhythm = rhythm.name;
    this.#keptMs = rhythm.keptMs;
    const past: Instant[] = [];
    for (let due = clock.now() - rhythm.keptMs + random.next() * rhythm.everyMs; due < end; due += rhythm.everyMs) {
      const at = Math.round(due + random.next() * rhythm.jitterMs);
      if (!rhythm.officeOnly || isOfficeHour(at)) (at < clock.now() ? past : this.arrivals).push(at);
    }
    job.seedHistory(past);
    for (const { key, modifiedAt } of job.bucket.list(job.prefix)) this.#expire(key, modifiedAt);
    for (const at of this.arrivals) clock.at(at, () => (this.mischief ? this.mischief() : this.deliver()));
  }

  get name(): string {
    return `${this.job.definition.database}/${this.job.definition.name}`;
  }

  deliver(content?: Content): string {
    const key = this.job.deliver(undefined, content);
    this.keys.push(key);
    this.#expire(key, this.job.warehouse.clock.now());
    return key;
  }

  #expire(key: string, from: Instant): void {
    const { bucket, warehouse } = this.job;
    warehouse.clock.at(from + this.#keptMs, () => bucket.get(key) && bucket.delete(key));
  }
}

export interface Estate {
  warehouse: Warehouse;
  feeds: Feed[];
  /** The one feed with a bucket, and so an S3 event integration, of its own. */
  vendor: Feed;
  /** Each is the only database of its integration. */
  replicas: Replica[];
  /** The second database of an integration whose first stays healthy. */
  hidden: Replica;
}

/** Gives a warehouse its jobs, 5 zero-ETL integrations and other people's queries. */
export function furnish(warehouse: Warehouse, profile: Profile, random: Random, end: Instant): Estate {
  const start = warehouse.clock.now();
  const all = MIXES[profile]
    .flatMap(([rhythm, jobs]) => Array.from({ length: jobs }, (_, index) => ({ rhythm, index })))
    .reverse()
    .map(({ rhythm, index }, place) => {
      const job = warehouse.addJob(`${rhythm.name}_${index}`, place === 0 ? { source: 's3://vendor-drop/in/' } : {});
      return new Feed(job, rhythm, random, end);
    });
  const [vendor, ...feeds] = all as [Feed, ...Feed[]];
  const replicas = ['shop', 'crm', 'billing', 'support'].map((name) => warehouse.addReplica(name, { tables: 20 }));
  const shared = warehouse.addIntegration('erp-zetl', 'aurora-postgresql');
  shared.addDatabase('erp_sales', { tables: 20 });

  if (profile === 'always busy') warehouse.keepBusy();
  for (let day = start; profile === 'office hours' && day < end; day += DAY_MS) {
    if (isOfficeHour(day + 8 * HOUR_MS)) warehouse.keepBusy(day + 8 * HOUR_MS, day + 18 * HOUR_MS);
  }
  return { warehouse, feeds, vendor, replicas, hidden: shared.addDatabase('erp_stock', { tables: 20 }) };
}
