import { jobSettings, type Settings } from '../config/settings.ts';
import type { Ledger } from '../files/ledger.ts';
import { arrivalsKnownAsOf, expectedBy } from '../findings/silence.ts';
import type { JobFacts } from '../memory/facts.ts';
import type { Memory } from '../memory/memory.ts';
import { earliest, HOUR_MS, type Instant } from '../time.ts';
import type { Suspicion } from './cadence.ts';
import type { Deliveries } from './load-signals.ts';

export interface FileSignals {
  suspicions: Suspicion[];
  deliveries: Deliveries[];
  unverifiedSince?: Instant;
  verifiable: boolean;
}

/** Loads of files verified at the last look still show in the counts, so those files are paired with them too. */
const PAIRING_LEAD_MS = HOUR_MS / 2;

/** What the listings say, by themselves, of files since SQL last answered. */
export function fileSignals(memory: Memory, jobs: JobFacts[], settings: Settings, now: Instant): FileSignals {
  const answeredAt = memory.answeredAt ?? now;
  const signals: FileSignals = { suspicions: [], deliveries: [], verifiable: false };
  const ledgers = new Map(memory.ledgers.map((ledger) => [ledger.job, ledger]));
  const isStopped = (name: string) =>
    ['job-stalled', 'job-paused', 'job-orphaned'].some((code) => memory.cadence.troubles.includes(`${code} ${name}`));

  for (const job of jobs) {
    const ledger: Ledger | undefined = ledgers.get(job.name);
    const own = jobSettings(settings, job.name);
    if (!ledger || own.mode === 'manual') continue;
    const suspect = (kind: Suspicion['kind'], why: string) => signals.suspicions.push({ kind, since: now, why });
    const stallMs = own.thresholds.stall;
    const files: Deliveries['files'] = [];
    let [overwritten, left] = [false, false];

    for (const file of ledger.files) {
      const waiting = file.fate === 'unverified' || (file.fate === 'queued' && answeredAt - file.fateAt <= stallMs);
      const ripe = now - file.fateAt > stallMs;
      if (waiting) {
        signals.unverifiedSince = earliest([signals.unverifiedSince, file.fateAt]);
        signals.verifiable ||= ripe;
      }
      if (waiting && file.loaded) overwritten ||= ripe;
      else if (waiting) files.push({ at: file.arrivedAt, verified: false });
      else if (file.fateAt > answeredAt - PAIRING_LEAD_MS && (file.fate === 'loaded' || file.fate === 'rejected')) {
        files.push({ at: file.arrivedAt, verified: true });
      }
      left ||= !waiting && !file.acknowledged && /^(unseen|queued)$/.test(file.fate) && (file.goneAt ?? 0) > answeredAt;
    }
    if (overwritten) suspect('changed-file', `a loaded key of ${job.name} has new content`);
    if (left) suspect('changed-file', `a waiting file of ${job.name} has left S3`);
    if (!isStopped(job.name)) signals.deliveries.push({ job: job.name, stallMs, files });

    // Where the listing cannot show every arrival, only SQL can.
    const knownAsOf = arrivalsKnownAsOf(memory, job.name) ?? now;
    if (memory.listings.find((each) => each.job === job.name)?.whole) continue;
    signals.unverifiedSince = earliest([signals.unverifiedSince, answeredAt]);
    signals.verifiable = true;
    if (expectedBy(ledger, own, now)?.silent && !expectedBy(ledger, own, knownAsOf)?.silent) {
      suspect('overdue', `a file for ${job.name} may be overdue`);
    }
  }
  return signals;
}
