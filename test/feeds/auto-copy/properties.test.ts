import fc from 'fast-check';
import { expect, it } from 'vitest';
import { SECOND_MS } from '../../../shared/core/time.ts';
import { mergeIntoShard, shardIndexOf } from '../../../shared/feeds/auto-copy/files/archive.ts';
import { classify } from '../../../shared/feeds/auto-copy/files/classify.ts';
import { applyCompletedLoads } from '../../../shared/feeds/auto-copy/files/completed-loads.ts';
import { advance, type LogCursor, nextRequest } from '../../../shared/feeds/auto-copy/files/coverage.ts';
import { applyRecord, cutOfRecord } from '../../../shared/feeds/auto-copy/files/record.ts';
import { decodeShard, encodeShard } from '../../../shared/feeds/auto-copy/files/shard.ts';
import { rewindLedger } from '../../../shared/feeds/auto-copy/files/undo.ts';
import { planRecovery } from '../../../shared/feeds/auto-copy/state/recovery.ts';
import { undoneBy } from '../../../shared/restore/rewinds.ts';
import {
  ALL_READ,
  at,
  CONTEXT,
  completed,
  file,
  ledgerOf,
  list,
  load,
  NOW,
  object,
  rewind,
  row,
  SEEDED,
} from './builders.ts';

const minute = (min: number, max: number) => fc.integer({ min, max });
const maybe = <Value>(arbitrary: fc.Arbitrary<Value>) => fc.option(arbitrary, { nil: undefined, freq: 2 });

/** What happened to one key, by the minute. The job takes it up as it arrives, or never. */
const lives = fc.array(
  fc.record({
    arrival: minute(10, 30),
    status: maybe(fc.constantFrom('I', 'P', 'E')),
    rewrite: maybe(fc.record({ minute: minute(35, 60), etagCrc: fc.constantFrom(1, 2) })),
    byHand: maybe(minute(32, 70)),
  }),
  { minLength: 1, maxLength: 5 },
);
/** Its snapshot is taken well before or well after the job's loads, which end within seconds of a whole minute. */
const restores = maybe(fc.constantFrom(5.5, 46.5, 65.5)).map((snapshot) => (snapshot ? [rewind(snapshot, 75)] : []));
const order = fc.infiniteStream(fc.nat());

const keyOf = (index: number) => `orders/${index}.csv`;

/** All that S3 and the two logs show of these lives, as steps that each take one fact into a ledger. */
function factsOf(all, context) {
  const copy = (key: string, start: number, byLoader: boolean) => (ledger) => {
    const times = { startedAt: at(start) + 25 * SECOND_MS, endedAt: at(start) + 29 * SECOND_MS };
    return applyCompletedLoads(ledger, [completed({ path: `drop/${key}`, ...times, byLoader })], 'drop', context)
      .ledger;
  };
  return all.flatMap(({ arrival, status, rewrite, byHand }, index) => {
    const key = keyOf(index);
    const crcOf = (content = 1) => 10 * index + content;
    const listed = object({ key, modifiedAt: at(rewrite?.minute ?? arrival), etagCrc: crcOf(rewrite?.etagCrc) });
    const recorded = row(status, { key, etagCrc: crcOf(), modifiedAt: at(arrival), queuedAt: at(arrival) });
    return [
      (ledger) => list(ledger, [listed], context, []).ledger,
      status && ((ledger) => applyRecord(ledger, [recorded], { ...context, liveJobId: '1', room: 100 }).ledger),
      status === 'I' && copy(key, arrival, true),
      byHand && copy(key, byHand, false),
    ].filter(Boolean);
  });
}

function shuffled<Item>(items: Item[], ranks: Iterator<number>): Item[] {
  const ranked = items.map((item) => ({ item, rank: ranks.next().value }));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
}

function conclude(facts, context, from = ledgerOf()) {
  const known = facts.reduce((ledger, take) => take(ledger), from);
  const ledger = classify(rewindLedger(known, context), { ...context, coverage: ALL_READ });
  const jobLedger = { ledger, coverage: ALL_READ, files: ledger.files };
  const { missed } = planRecovery(jobLedger, { ...context, isLeftToJob: () => false });
  const states = Object.fromEntries(ledger.files.map(({ key, state }) => [key, state]));
  return { ledger, states, missed: missed.map(({ key }) => key).sort() };
}

it('ends in the same states whatever the order of rows, loads and listings', () => {
  // A load by hand names no content, so what it is credited with depends on what was known of a later rewrite.
  const isDecidable = ({ rewrite, byHand }) => !(byHand < rewrite?.minute);
  const property = fc.property(lives, restores, order, (all, rewinds, ranks) => {
    const context = { ...CONTEXT, rewinds };
    const facts = factsOf(all.filter(isDecidable), context);
    const [usual, other] = [conclude(facts, context), conclude(shuffled(facts, ranks), context)];
    expect(other.states).toEqual(usual.states);
    // After a restore, a key that a log named before any listing did is not known to be new, and stays unverified.
    if (rewinds.length === 0) expect(other.missed).toEqual(usual.missed);
  });
  fc.assert(property, SEEDED);
});

it('changes no state when all is read again', () => {
  const property = fc.property(lives, restores, order, (all, rewinds, ranks) => {
    const context = { ...CONTEXT, rewinds };
    const facts = factsOf(all, context);
    const first = conclude(facts, context);
    const again = conclude(shuffled(facts, ranks), context, first.ledger);
    expect([again.states, again.missed]).toEqual([first.states, first.missed]);
  });
  fc.assert(property, SEEDED);
});

it('calls nothing missed that has a surviving load, and nothing loaded that has none', () => {
  const property = fc.property(lives, restores, order, (all, rewinds, ranks) => {
    const context = { ...CONTEXT, rewinds };
    const { states, missed } = conclude(shuffled(factsOf(all, context), ranks), context);
    for (const [index, { arrival, status, byHand }] of all.entries()) {
      const loads = [status === 'I' && arrival, byHand].filter(Boolean);
      const survives = loads.some((each) => at(each) < (rewinds[0]?.snapshotAt ?? Infinity));
      if (survives) expect(missed).not.toContain(keyOf(index));
      else expect(states[keyOf(index)]).not.toBe('loaded');
      if (!status && !byHand && rewinds.length === 0) expect(missed).toContain(keyOf(index));
    }
  });
  fc.assert(property, SEEDED);
});

it('takes in rows and objects alike in batches of any size', () => {
  const statuses = fc.array(maybe(fc.constantFrom('I', 'P', 'E')), { maxLength: 12 });
  const property = fc.property(statuses, minute(1, 5), (all, size) => {
    const objects = all.map((_, index) => object({ key: keyOf(index) }));
    const rows = all.flatMap((status, index) => (status ? row(status, { key: keyOf(index) }) : []));
    const batches = Array.from({ length: Math.ceil(all.length / size) }, (_, index) => [
      index * size,
      (index + 1) * size,
    ]);
    const facts = batches.flatMap((range) => [
      (ledger) => list(ledger, objects.slice(...range), {}, []).ledger,
      (ledger) => applyRecord(ledger, rows.slice(...range), { ...CONTEXT, liveJobId: '1', room: 100 }).ledger,
    ]);
    const expected = all.map((status, index) => [
      keyOf(index),
      { I: 'loaded', P: 'queued', E: 'rejected' }[status] ?? 'unseen',
    ]);
    expect(conclude(facts, CONTEXT).states).toEqual(Object.fromEntries(expected));
  });
  fc.assert(property, SEEDED);
});

it('reads all of a growing log by its cursor, however each answer is cut', () => {
  const looks = fc.array(fc.record({ added: fc.array(minute(0, 4), { maxLength: 8 }), limit: minute(0, 6) }), {
    maxLength: 8,
  });
  const property = fc.property(looks, (all) => {
    const [log, read] = [[], new Set<string>()];
    let [cursor, now]: [LogCursor | undefined, number] = [undefined, NOW];
    function look(limit: number): void {
      const request = nextRequest(cursor);
      const isAsked = ({ queuedAt, sortKey }) =>
        request.spans.some(({ from, through }) => queuedAt >= from && (!through || sortKey <= through.sortKey));
      const asked = log.filter(isAsked).sort((a, b) => (a.sortKey < b.sortKey ? 1 : -1));
      const rows = asked.slice(0, limit).map((each, index) => ({ ...each, rank: index + 1, askedRows: asked.length }));
      // The newest row comes in any case, without a rank.
      const newest = log.slice(-1).map((each) => ({ ...each, rank: undefined, askedRows: asked.length }));
      for (const { sortKey } of rows) read.add(sortKey);
      cursor = advance(request, cutOfRecord([...rows, ...newest]), now, 0);
    }
    for (const { added, limit } of all) {
      for (const offset of added) {
        const queuedAt = now + offset * 60 * SECOND_MS + SECOND_MS;
        log.push(row('I', { queuedAt, sortKey: `${new Date(queuedAt).toISOString()} ${1000 + log.length}` }));
      }
      now += 300 * SECOND_MS;
      look(limit);
      if (!cursor.unread) expect(read.size, 'rows read, when none is said to be left').toBe(log.length);
    }
    for (let left = log.length + 1; left > 0 && cursor?.unread; left--) {
      now += 300 * SECOND_MS;
      look(2);
    }
    expect([cursor?.unread, read.size]).toEqual([undefined, log.length]);
  });
  fc.assert(property, SEEDED);
});

it('finds undone just what replaying the restores leaves out', () => {
  const property = fc.property(fc.array(maybe(fc.nat()), { maxLength: 15 }), (steps) => {
    // What the table held after each minute, in which there was a write or else a restore.
    const held: number[][] = [[]];
    const rewinds = [];
    for (const pick of steps) {
      const now = held.length;
      if (pick !== undefined) rewinds.push(rewind((pick % now) + 0.5, now));
      held.push(pick === undefined ? [...held[now - 1], now] : held[pick % now]);
    }
    const writes = steps.flatMap((pick, index) => (pick === undefined ? index + 1 : []));
    expect(writes.filter((each) => !undoneBy(at(each), rewinds))).toEqual(held.at(-1));
  });
  fc.assert(property, SEEDED);
});

const settledFiles = fc.uniqueArray(
  fc
    .record({
      key: fc.string({ unit: fc.constantFrom(...'ab/ +%é\n"\uff5e😀😁'), minLength: 1, maxLength: 6 }),
      arrival: minute(-5_000_000, 100),
      delay: fc.oneof(minute(0, 60), minute(0, 200_000)),
      etagCrc: fc.nat(2 ** 32 - 1),
      listed: maybe(fc.constant(true)),
      kind: minute(0, 6),
    })
    .map(({ arrival, delay, kind, ...content }) => {
      const loaded = (...loads) => ({ state: 'loaded', stateAt: at(arrival + delay), loads });
      const fate = [
        { state: 'out-of-scope' },
        { state: 'unverified', beforeWatch: true },
        { state: 'lost', acknowledged: true, undoneAt: at(1) },
        loaded(load(arrival + delay)),
        loaded(load(arrival + delay, { exact: undefined })),
        loaded(load(arrival + delay, { byHand: true })),
        loaded(load(arrival + delay), load(arrival + delay + 1)),
      ][kind];
      return file(fate.state, { ...content, arrivedAt: at(arrival), stateAt: at(arrival), ...fate });
    }),
  { selector: ({ key }) => key, minLength: 1, maxLength: 20 },
);

it('gives back from a shard all that later checks go by', () => {
  const essence = ({
    key,
    state,
    stateAt,
    arrivedAt,
    etagCrc,
    listed,
    acknowledged,
    beforeWatch,
    undoneAt,
    loads,
  }) => ({
    ...{ key, state, stateAt, arrivedAt, etagCrc, listed, acknowledged, beforeWatch, undoneAt },
    loads: loads?.map(({ at, exact, byHand }) => ({ at, exact, byHand })),
  });
  const property = fc.property(settledFiles, (files) => {
    const [sorted] = mergeIntoShard([], files, files.length);
    expect(decodeShard(encodeShard(sorted)).map(essence)).toEqual(sorted.map(essence));
  });
  fc.assert(property, { ...SEEDED, numRuns: 100 });
});

it("splits a shard in S3's order, so that each key is looked for where it is", () => {
  const property = fc.property(settledFiles, minute(1, 6), (files, size) => {
    const pieces = mergeIntoShard(files.slice(0, 5), files.slice(3), size);
    const inOrder = files.map(({ key }) => key).sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
    expect(pieces.flat().map(({ key }) => key)).toEqual(inOrder);
    expect(Math.max(...pieces.map(({ length }) => length))).toBeLessThanOrEqual(size);
    const shards = pieces.map(([{ key }]) => ({ first: key }));
    for (const each of files) expect(pieces[shardIndexOf(shards, each.key)]).toContain(each);
  });
  fc.assert(property, { ...SEEDED, numRuns: 100 });
});
