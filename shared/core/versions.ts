import { type Reading, type ReadStatus, readFailureOf, readStatusOf, seenAt } from './reading.ts';
import { DAY_MS, type Instant } from './time.ts';

export type Dated<Facts> = Facts & {
  firstSeenAt: Instant;
  lastSeenAt: Instant;
  /** Where it follows other versions of the same thing without a break, when the first of those was first seen. */
  bornAt?: Instant;
  /** When it was first found absent. It went some time between `lastSeenAt` and this. */
  goneAt?: Instant;
};

/** Every version of every thing of one kind, oldest first, so that a restore can ask what was true at its start. */
export interface Versions<Facts> {
  versions: Dated<Facts>[];
  /** The latest attempt to read it. */
  lastRead?: ReadStatus;
  /** The first complete reading: nothing is known of earlier times. */
  knownSince?: Instant;
}

/** Redshift's automated snapshots are kept for at most this long. */
export const SNAPSHOTS_KEPT_MS = 35 * DAY_MS;

/** The latest version of each name, whether present or gone. */
export function newestVersions<Facts extends { name: string }>(all: Versions<Facts>): Dated<Facts>[] {
  const byName = new Map<string, Dated<Facts>>();
  for (const each of all.versions) {
    const earlier = byName.get(each.name);
    if (!earlier || earlier.goneAt !== undefined) byName.set(each.name, each);
  }
  return [...byName.values()];
}

export function present<Facts>(all: Versions<Facts>): Dated<Facts>[] {
  return all.versions.filter((each) => each.goneAt === undefined);
}

/** Whether one thing was read. If the latest reading showed it, a gap elsewhere in that reading does not matter. */
export function readStatusOfOne<Facts>({ lastRead }: Versions<Facts>, one: Dated<Facts>): ReadStatus | undefined {
  if (lastRead?.state === 'seen' && one.lastSeenAt >= lastRead.asOf) return seenAt(one.lastSeenAt);
  return readFailureOf(lastRead) && lastRead;
}

/** Takes in a reading. A thing whose `versionOf` changes ends one version and begins another. */
export function track<Facts extends { name: string; id?: string }>(
  all: Versions<Facts>,
  reading: Reading<Facts[]>,
  versionOf: (facts: Facts) => string,
): Versions<Facts> {
  const lastRead = readStatusOf(reading);
  if (reading.state === 'blind') return { ...all, lastRead };

  const { asOf } = reading;
  const whole = !readFailureOf(reading);
  const names = new Set(reading.value.map((each) => each.name));
  const fresh = new Map(reading.value.map((each) => [versionOf(each), each]));
  const versions = all.versions.map((old): Dated<Facts> => {
    if (old.goneAt !== undefined) return old;
    const same = fresh.get(versionOf(old));
    fresh.delete(versionOf(old));
    if (same)
      return { ...same, ...(old.bornAt && { bornAt: old.bornAt }), firstSeenAt: old.firstSeenAt, lastSeenAt: asOf };
    return whole || names.has(old.name) ? { ...old, goneAt: asOf } : old;
  });
  const before = new Map(present(all).map((each) => [each.name, each]));
  for (const each of fresh.values()) {
    const old = before.get(each.name);
    const continues = old && (old.id ?? each.id) === each.id;
    versions.push({
      ...each,
      firstSeenAt: asOf,
      lastSeenAt: asOf,
      ...(continues && { bornAt: old.bornAt ?? old.firstSeenAt }),
    });
  }

  const newest = new Set(newestVersions({ versions }));
  return {
    versions: versions.filter((each) => newest.has(each) || asOf - (each.goneAt ?? asOf) < SNAPSHOTS_KEPT_MS),
    lastRead,
    knownSince: all.knownSince ?? (whole ? asOf : undefined),
  };
}
