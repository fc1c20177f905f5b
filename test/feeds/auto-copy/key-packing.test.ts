import { hash } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { DAY_MS, SECOND_MS } from '../../../shared/core/time.ts';
import type { TrackedFile } from '../../../shared/feeds/auto-copy/files/file.ts';
import { decodeShard, encodeShard } from '../../../shared/feeds/auto-copy/files/shard.ts';

const NOW = Date.parse('2026-12-15T08:00:00Z');

function oldObject(key: string, arrivedAt = NOW, etagCrc = 1): TrackedFile {
  return { key, arrivedAt, etagCrc, listed: true, state: 'out-of-scope', stateAt: arrivedAt };
}

describe('the keys of a shard', () => {
  const piece = fc.constantFrom('0', '000', '0000', 'a', 'beef', '19', 'F', '-', '/', ' ', 'é', '😀', '😁', '\n');
  const key = fc.oneof(fc.string({ unit: piece }), fc.string({ unit: 'binary' }), fc.uuid());

  it('come back as they were, among files that are stored whole', () => {
    fc.assert(
      fc.property(fc.uniqueArray(fc.tuple(key, fc.boolean()), { selector: ([each]) => each }), (entries) => {
        const files = entries
          .sort(([a], [b]) => (a < b ? -1 : 1))
          .map(([each, isEmpty]) => ({ ...oldObject(each), ...(isEmpty && { size: 0 }) }));
        expect(decodeShard(encodeShard(files))).toEqual(files);
      }),
      { numRuns: 500 },
    );
  });

  it('take under 23 bytes each with their time and ETag, even if they are random', () => {
    const files = Array.from({ length: 1000 }, (_, index) => {
      const noise = hash('sha256', `${index}`);
      const uuid = `a1f${noise.slice(0, 29)}`.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
      const ageMs = (Number.parseInt(noise.slice(32, 40), 16) * SECOND_MS) % (140 * DAY_MS);
      return oldObject(`events/${uuid}.json.gz`, NOW - ageMs, Number.parseInt(noise.slice(40, 48), 16));
    }).sort((a, b) => (a.key < b.key ? -1 : 1));
    expect(encodeShard(files).length).toBeLessThan(23_000);
  });
});
