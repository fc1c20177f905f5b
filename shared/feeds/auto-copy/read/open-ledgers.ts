// Brings the ledgers into line with the jobs, the configuration, the acknowledgements and the restores.
import pMap from 'p-map';
import type { Memory } from '../../../check/state.ts';
import { watchedIn } from '../../../check/watched.ts';
import { jobSettings } from '../../../config/settings.ts';
import { groupBy } from '../../../core/group-by.ts';
import { acknowledgedThrough } from '../../../core/operator-actions.ts';
import { DAY_MS, type Instant } from '../../../core/time.ts';
import { newestVersions } from '../../../core/versions.ts';
import { restoreAnswersFor } from '../../../restore/result.ts';
import {
  fileContext,
  type LedgerInHand,
  ledgersInHand,
  limitsOf,
  type Task,
  withLedgers,
} from '../../interface/read-policy.ts';
import type { TrackedFile } from '../files/file.ts';
import type { Ledger } from '../files/ledger.ts';
import { applyAcknowledgement, applyRules } from '../files/operator-actions.ts';
import { assignLedgers, type PlacedJob } from '../files/succession.ts';
import { isForVerdict, rewindLedger } from '../files/undo.ts';
import { parseLocation } from '../jobs/copy-text.ts';
import { Room } from '../state/room.ts';
import { recallAll, recallOwed } from './archive.ts';

/** A job that is retired and dropped may yet get a successor, or come back with a snapshot. */
const KEEP_RETIRED_MS = 35 * DAY_MS;

function placedJobs({ settings, decisions }: Task, memory: Memory): PlacedJob[] {
  const watched = new Set(watchedIn(memory, settings, decisions.retirements).jobs.map((job) => job.name));
  const versions = groupBy(memory.jobs.versions, (job) => job.name);
  return newestVersions(memory.jobs).map((job) => ({
    ...job,
    location: job.location ?? parseLocation(jobSettings(settings, job.name).source ?? ''),
    isWatched: watched.has(job.name),
    nameFirstSeenAt: versions.get(job.name)?.[0].firstSeenAt ?? job.firstSeenAt,
  }));
}

export function withLedgersAssigned(task: Task, memory: Memory, now = task.probe.runtime.now()): Memory {
  const jobs = placedJobs(task, memory);
  const kept = new Set(
    jobs.flatMap((job) => (job.isWatched || now - (job.goneAt ?? now) < KEEP_RETIRED_MS ? job.name : [])),
  );
  const { lostAt = 0, answeredAt = 0 } = memory;
  const isRebuilt = (ledger: Ledger) => lostAt > answeredAt && !memory.ledgers.some(({ id }) => id === ledger.id);
  const ledgers = assignLedgers(memory.ledgers, jobs, now)
    .filter((ledger) => kept.has(ledger.job))
    .map((ledger) => (isRebuilt(ledger) ? { ...ledger, forgottenThrough: lostAt } : ledger));
  const coverage = ledgers.flatMap(({ id }) => (memory.coverage[id] ? [[id, memory.coverage[id]]] : []));
  const assigned = { ...memory, ledgers, coverage: Object.fromEntries(coverage) };
  const decided = ledgersInHand(task, assigned).map((each) => {
    const { job, rules, ledger } = each;
    const through = acknowledgedThrough(task.decisions, { kind: 'copy-job', name: job.name });
    // While a restore's verdict speaks for the files that it undid, the job's own findings have not shown them.
    const shown = restoreAnswersFor(memory, job.name) ? (file: TrackedFile) => !isForVerdict(file) : () => true;
    return { ...each, ledger: applyAcknowledgement(applyRules(ledger, rules, now), rules, through, shown) };
  });
  return withLedgers(assigned, decided);
}

/** Only a sweep that begins after a restore shows all that it undid. */
function owingSweep(each: LedgerInHand, restoreAt: Instant | undefined): LedgerInHand {
  const { coverage } = each;
  const isOwed =
    restoreAt !== undefined && restoreAt > Math.max(coverage.sweepOwedSince ?? 0, coverage.listing?.sweptAsOf ?? 0);
  return isOwed ? { ...each, coverage: { ...coverage, sweepOwedSince: restoreAt } } : each;
}

export async function openLedgers(task: Task, before: Memory, now = task.probe.runtime.now()): Promise<Memory> {
  const memory = withLedgersAssigned(task, before, now);
  const inHand = ledgersInHand(task, memory);
  const room = new Room(inHand, limitsOf(task).openFiles);
  async function open(stored: LedgerInHand): Promise<LedgerInHand> {
    const context = fileContext(memory, stored, now);
    const each = task.mode === 'audit' ? await recallAll(task, stored, context) : stored;
    const rewound = room.note({ ...each, ledger: rewindLedger(each.ledger, context) });
    const recalled = room.note(await recallOwed(task, rewound, room.leftFor(rewound), context));
    return owingSweep(recalled, context.rewinds.at(-1)?.startedAt);
  }
  return withLedgers(memory, await pMap(inHand, open, { concurrency: 1 }));
}
