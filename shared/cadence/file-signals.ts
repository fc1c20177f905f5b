import { jobSettings, type Settings } from '../config/settings.ts';
import type { Ledger, TrackedFile } from '../files/ledger.ts';
import { arrivalsKnownAsOf, expectedBy } from '../findings/silence.ts';
import type { JobFacts } from '../memory/facts.ts';
import type { Memory } from '../memory/memory.ts';
import { earliest, type Instant } from '../time.ts';
import type { Suspicion } from './cadence.ts';
import { type Deliveries, loadsWindowStart } from './load-signals.ts';

export interface FileSignals {
  suspicions: Suspicion[];
  deliveries: Deliveries[];
  unverifiedSince?: Instant;
  verifiable: boolean;
}

const UNLOADED: TrackedFile['fate'][] = ['unseen', 'queued', 'lost'];

/** New content under a rejected key, which is how one is mended, is no new delivery. */
const deliveredAt = (file: TrackedFile) => Math.min(file.arrivedAt, file.fateAt);

function lastTwoRejected({ files }: Ledger): boolean {
  const tried = files.filter((file) => file.fate === 'loaded' || file.fate === 'rejected');
  const lastTwo = tried.sort((a, b) => deliveredAt(b) - deliveredAt(a)).slice(0, 2);
  return lastTwo.filter((file) => file.fate === 'rejected').length === 2;
}

/** Sorts a job's files into those that await SQL's word and those that have it. */
function sortFiles(ledger: Ledger, stallMs: number, answeredAt: Instant, now: Instant) {
  const from = loadsWindowStart(answeredAt, now);
  const waiting: TrackedFile[] = [];
  const recent: TrackedFile[] = [];
  let newest: TrackedFile | undefined;
  let left = false;
  for (const file of ledger.files) {
    if (file.fate === 'unverified' || (file.fate === 'queued' && answeredAt - file.fateAt <= stallMs)) {
      waiting.push(file);
      continue;
    }
    if (!newest || deliveredAt(file) > deliveredAt(newest)) newest = file;
    if (deliveredAt(file) >= from && (file.fate === 'loaded' || file.fate === 'rejected')) recent.push(file);
    left ||= (file.goneAt ?? 0) > answeredAt && !file.acknowledged && UNLOADED.includes(file.fate);
  }
  const lastFate = newest?.acknowledged ? undefined : newest?.fate;
  return { waiting, recent, left, lastFate, rejecting: lastFate === 'rejected' && lastTwoRejected(ledger) };
}

/** What the listings say, by themselves, of files since SQL last answered. */
export function fileSignals(memory: Memory, jobs: JobFacts[], settings: Settings, now: Instant): FileSignals {
  const answeredAt = memory.answeredAt ?? now;
  const signals: FileSignals = { suspicions: [], deliveries: [], verifiable: false };
  const ledgers = new Map(memory.ledgers.map((ledger) => [ledger.job, ledger]));
  const wholeListings = new Set(memory.listings.flatMap((each) => (each.whole ? each.job : [])));

  for (const { name: job } of jobs) {
    const ledger = ledgers.get(job);
    const own = jobSettings(settings, job);
    if (!ledger || own.mode === 'manual') continue;
    const suspect = (why: string) => signals.suspicions.push({ topic: why, since: now, why });
    const stallMs = own.thresholds.stall;
    const { waiting, recent, left, lastFate, rejecting } = sortFiles(ledger, stallMs, answeredAt, now);
    const ripe = waiting.filter((file) => now - file.fateAt > stallMs);
    const listed = wholeListings.has(job);

    if (ripe.some((file) => file.loaded)) suspect(`a loaded key of ${job} has new content`);
    if (left) suspect(`a waiting file of ${job} has left S3`);
    // Where the listing cannot show every arrival, only SQL can.
    if (!listed && expectedBy(ledger, own, now)?.silent) {
      const knownAsOf = arrivalsKnownAsOf(memory, job) ?? now;
      if (!expectedBy(ledger, own, knownAsOf)?.silent) suspect(`a file for ${job} may be overdue`);
    }
    const sinces = [signals.unverifiedSince, listed ? undefined : answeredAt, ...waiting.map((file) => file.fateAt)];
    signals.unverifiedSince = earliest(sinces);
    signals.verifiable ||= ripe.length > 0 || !listed;

    // A job that is known to have stopped owes no load.
    if (lastFate && UNLOADED.includes(lastFate)) continue;
    const files = [
      ...recent.map((file) => ({ at: deliveredAt(file), verified: true, rejected: file.fate === 'rejected' })),
      ...waiting.flatMap((file) => (file.loaded ? [] : { at: file.fateAt, verified: false })),
    ];
    signals.deliveries.push({ job, stallMs, listed, rejecting, files });
  }
  return signals;
}
