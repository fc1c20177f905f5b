import { jobSettings, type Settings } from '../config/settings.ts';
import { parseLocation } from '../files/copy-text.ts';
import type { FileRules, Ledger } from '../files/ledger.ts';
import { ledgerFor } from '../files/reach.ts';
import { fileRules } from '../files/rules.ts';
import { applyDecisions } from '../files/settle.ts';
import { isFeedNamed, watchedIn } from '../findings/watched.ts';
import type { Dated } from '../memory/dated.ts';
import type { Decisions } from '../memory/decisions.ts';
import type { JobFacts } from '../memory/facts.ts';
import type { Memory } from '../memory/memory.ts';
import type { Probe } from '../observe/probe.ts';
import { type Instant, latest } from '../time.ts';

/**
 * `scheduled` spends SQL only with a reason and lists little. `on-demand` always runs SQL and lists further.
 * `audit` is for one feed: it reads as far as it can, and accounts for objects out of scope too.
 */
export type Mode = 'scheduled' | 'on-demand' | 'audit';

/** What the steps of one check share. */
export interface Task {
  probe: Probe;
  mode: Mode;
  settings: Settings;
  decisions: Decisions;
  onlyFeed?: string;
  stage?: string;
}

/** Bounds on the time and memory of one check. The counts of files are for all jobs together. */
export const LIMITS = {
  scheduled: { recordRows: 25_000, unsettledFiles: 100_000, firstListCalls: 50 },
  'on-demand': { recordRows: 15_000, unsettledFiles: 100_000, firstListCalls: 50 },
  audit: { recordRows: 500_000, unsettledFiles: 1_000_000, firstListCalls: 1000 },
} satisfies Record<Mode, object>;

/** A job that this check looks at, with its ledger brought up to date with the configuration. */
export interface JobInHand {
  job: Dated<JobFacts>;
  rules: FileRules;
  ledger: Ledger;
  acknowledgedThrough?: Instant;
}

export function jobsToCheck({ settings, decisions, onlyFeed }: Task, memory: Memory): JobInHand[] {
  const ledgers = new Map(memory.ledgers.map((ledger) => [ledger.job, ledger]));
  return watchedIn(memory, settings, decisions.retirements)
    .jobs.filter((job) => job.goneAt === undefined)
    .filter(({ name }) => onlyFeed === undefined || isFeedNamed({ kind: 'copy-job', name }, onlyFeed))
    .map((job) => {
      const own = jobSettings(settings, job.name);
      const ledger = ledgerFor(job.name, ledgers.get(job.name), job.location ?? parseLocation(own.source ?? ''));
      const rules = fileRules(own, ledger.location?.prefix);
      const acknowledgedThrough = latest(
        decisions.acknowledgements
          .filter(({ subject }) => subject.kind === 'copy-job' && subject.name === job.name)
          .map((each) => each.through),
      );
      return { job, rules, acknowledgedThrough, ledger: applyDecisions(ledger, rules, acknowledgedThrough) };
    });
}

/** Replaces the entries of the same jobs, and keeps the rest. */
export function mergeByJob<Entry extends { job: string }>(before: Entry[], fresh: Entry[]): Entry[] {
  return [...new Map([...before, ...fresh].map((each) => [each.job, each])).values()];
}

export function withLedgers(memory: Memory, jobs: JobInHand[]): Memory {
  return {
    ...memory,
    ledgers: mergeByJob(
      memory.ledgers,
      jobs.map((each) => each.ledger),
    ),
  };
}
