// Sorts one job's files by what a restore means for them.

import { earliest, HOUR_MS, type Instant, latest } from '../../../core/time.ts';
import { countLoadsSince, isReload } from '../files/archive.ts';
import type { FileRules, TrackedFile } from '../files/file.ts';
import type { LoadsSinceRestore } from '../files/shard.ts';
import { isUndone } from '../files/undo.ts';
import type { JobLedger } from '../state/job-files.ts';

export interface Backlog {
  lost: TrackedFile[];
  outstanding: TrackedFile[];
  /** Nothing shows whether the table has them. */
  unverified: TrackedFile[];
  /** From before the restore, and loaded since it began. */
  reloaded: TrackedFile[];
  /** Delivered since it began: loaded, or too new to be late. */
  loadedSince: TrackedFile[];
  justDelivered: TrackedFile[];
}

/** `asOf` is when Redshift's logs were read. Files that earlier restores undid count too, until loaded or acknowledged. */
export function backlogOf(files: TrackedFile[], startedAt: Instant, rules: FileRules, asOf: Instant): Backlog {
  const backlog: Backlog = {
    lost: [],
    outstanding: [],
    unverified: [],
    reloaded: [],
    loadedSince: [],
    justDelivered: [],
  };
  const isLater = (file: TrackedFile) => file.arrivedAt >= startedAt;
  const delivered = files.filter((file) => file.state === 'loaded' && !isReload(file, startedAt));
  const deliveringSince = earliest(delivered.map((file) => file.stateAt)) ?? Infinity;

  function listOf(file: TrackedFile): keyof Backlog | undefined {
    const { state, stateAt, acknowledged, undoneAt = 0 } = file;
    if (state === 'loaded')
      return stateAt < startedAt ? undefined : isReload(file, startedAt) ? 'reloaded' : 'loadedSince';
    if (isUndone(file)) {
      if (acknowledged && undoneAt < startedAt) return undefined;
      return state === 'lost' || state === 'unverified' ? state : 'outstanding';
    }
    if (!isLater(file) || !['pending', 'unseen', 'queued'].includes(state) || rules.manual) return undefined;
    if (asOf - file.arrivedAt <= rules.stallMs) return 'justDelivered';
    // Once deliveries have been seen to load, a much later stall is not the restore's.
    return file.arrivedAt < Math.max(startedAt + HOUR_MS, deliveringSince) ? 'outstanding' : undefined;
  }

  for (const file of files.toSorted((a, b) => a.arrivedAt - b.arrivedAt)) {
    const list = listOf(file);
    if (list) backlog[list].push(file);
  }
  return backlog;
}

/** Counts what has been loaded since a restore began, in the archive too. */
export function loadsSince(jobLedgers: JobLedger[], startedAt: Instant): LoadsSinceRestore {
  const counts = jobLedgers.flatMap(({ files, ledger }) => [
    countLoadsSince(files, startedAt),
    ...ledger.shards.flatMap(({ sinceRestore }) => (sinceRestore?.startedAt === startedAt ? sinceRestore : [])),
  ]);
  return {
    startedAt,
    reloaded: counts.reduce((sum, each) => sum + each.reloaded, 0),
    delivered: counts.reduce((sum, each) => sum + each.delivered, 0),
    lastReloadAt: latest(counts.map((each) => each.lastReloadAt)),
  };
}
