import type { Probe } from '../../aws/call.ts';
import type { Memory } from '../../check/state.ts';
import { isFeedNamed, watchedIn } from '../../check/watched.ts';
import { jobSettings, type Settings } from '../../config/settings.ts';
import type { TypedOptions } from '../../core/command-line.ts';
import type { JobFacts } from '../../core/facts.ts';
import { LIMITS, type Limits } from '../../core/limits.ts';
import type { Decisions } from '../../core/operator-actions.ts';
import type { ShardStore } from '../../core/shard-store.ts';
import type { Instant } from '../../core/time.ts';
import type { Dated } from '../../core/versions.ts';
import { rewindsOf } from '../../restore/restore.ts';
import type { FileContext } from '../auto-copy/files/context.ts';
import { type Coverage, NO_COVERAGE } from '../auto-copy/files/coverage.ts';
import type { FileRules } from '../auto-copy/files/file.ts';
import type { Ledger } from '../auto-copy/files/ledger.ts';
import { fileRules } from '../auto-copy/files/rules.ts';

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
  typed?: TypedOptions;
  /** Only with a stack's memory. */
  shards?: ShardStore;
}

/** An audit runs on somebody's own machine, and may take minutes. */
const AUDIT_FACTOR = 10;
const AUDIT_LIST_CALLS = 1000;
const MOST_LIST_CALLS = 50;

export function limitsOf({ probe, mode }: Task): Limits & { mostListCalls: number } {
  const limits = { ...LIMITS, ...probe.runtime.limits };
  if (mode === 'scheduled')
    limits.rowsPerStatement = Math.min(limits.rowsPerStatement, limits.rowsPerScheduledStatement);
  if (mode !== 'audit') return { ...limits, mostListCalls: MOST_LIST_CALLS };
  const [rowsPerStatement, openFiles] = [limits.rowsPerStatement * AUDIT_FACTOR, limits.openFiles * AUDIT_FACTOR];
  return { ...limits, rowsPerStatement, openFiles, mostListCalls: AUDIT_LIST_CALLS };
}

/** A ledger that this check follows, with the job that answers for it. That job may be gone. */
export interface LedgerInHand {
  job: Dated<JobFacts>;
  rules: FileRules;
  ledger: Ledger;
  coverage: Coverage;
}

export function ledgersInHand({ settings, decisions, onlyFeed }: Task, memory: Memory): LedgerInHand[] {
  const watched = watchedIn(memory, settings, decisions.retirements).jobs;
  const wanted = watched.filter(
    ({ name }) => onlyFeed === undefined || isFeedNamed({ kind: 'copy-job', name }, onlyFeed),
  );
  const jobs = new Map(wanted.map((job) => [job.name, job]));
  return memory.ledgers.flatMap((ledger) => {
    const job = jobs.get(ledger.job);
    if (!job) return [];
    const rules = fileRules(jobSettings(settings, job.name), ledger.location?.prefix);
    return { job, rules, ledger, coverage: memory.coverage[ledger.id] ?? NO_COVERAGE };
  });
}

export function withLedgers(memory: Memory, inHand: LedgerInHand[]): Memory {
  const changed = new Map(inHand.map(({ ledger }) => [ledger.id, ledger]));
  return {
    ...memory,
    ledgers: memory.ledgers.map((ledger) => changed.get(ledger.id) ?? ledger),
    coverage: {
      ...memory.coverage,
      ...Object.fromEntries(inHand.map(({ ledger, coverage }) => [ledger.id, coverage])),
    },
  };
}

export function fileContext(memory: Memory, { rules }: LedgerInHand, now: Instant): FileContext {
  return { rules, rewinds: rewindsOf(memory.restores), now };
}
