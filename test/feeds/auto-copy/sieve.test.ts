import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DAY_MS } from '../../../shared/core/time.ts';
import type { TrackedFile } from '../../../shared/feeds/auto-copy/files/file.ts';
import { applyListing, ListingSieve } from '../../../shared/feeds/auto-copy/files/listing.ts';
import { at, CONTEXT, file, ledgerOf, object, SEEDED } from './builders.ts';

const LONG = `orders/${'x'.repeat(249)}`;
const KEYS = ['orders/a', 'orders/b', 'orders/c d', 'orders/c+d', LONG, `${LONG}1`, `${LONG}2`];
const maybe = <Value>(arbitrary: fc.Arbitrary<Value>) => fc.option(arbitrary, { nil: undefined, freq: 3 });
const time = fc.constantFrom(at(10), at(10), at(30), at(-5), at(0) - 30 * DAY_MS);
const etagCrc = fc.constantFrom(1, 1, 1, 2);
const entry = fc
  .tuple(
    fc.constantFrom('loaded', 'loaded', 'out-of-scope', 'pending', 'rejected', 'lost'),
    fc.record({ arrivedAt: time, etagCrc, listed: maybe(fc.constant(true as const)) }),
  )
  .map(([state, more]) => file(state, more));
const ofKey = fc.record({
  held: maybe(entry),
  filed: maybe(entry),
  inS3: maybe(fc.record({ modifiedAt: time, etagCrc, size: fc.constantFrom(80, 80, 80, 0) })),
});

test('a listing that has been sifted leaves the same ledger as the whole of it', () => {
  let siftedOut = 0;
  const all = fc.array(ofKey, { minLength: KEYS.length, maxLength: KEYS.length });
  const property = fc.property(all, time, maybe(time), fc.nat(3), (drawn, newest, sweptAsOf, room) => {
    const keyed = drawn.map((each, index) => ({ ...each, key: KEYS[index] ?? '' }));
    const files = keyed.flatMap(({ held, key }) => (held ? { ...held, key } : []));
    const ledger = ledgerOf(files, { arrivals: [newest] });
    const objects = keyed.flatMap(({ inS3, key }) => (inS3 ? object({ ...inS3, key }) : []));
    const sieve = new ListingSieve(ledger, CONTEXT);
    const archived = new Map<string, TrackedFile>();
    for (const { filed, key } of keyed) if (filed && sieve.needsArchive(key)) archived.set(key, { ...filed, key });
    const kept = objects.filter((each) => sieve.keeps(each, archived.get(each.key)));
    siftedOut += objects.length - kept.length;

    const listing = { objects, covered: [{ after: '' }], whole: true };
    const context = { ...CONTEXT, sweptAsOf, archived, room, keep: 'all' as const };
    expect(applyListing(ledger, { ...listing, objects: kept }, { ...context, unchanged: sieve.unchanged })).toEqual(
      applyListing(ledger, listing, context),
    );
  });
  fc.assert(property, { ...SEEDED, numRuns: 3000 });
  expect(siftedOut).toBeGreaterThan(500);
});
