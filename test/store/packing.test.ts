import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { pack } from '../../shared/store/parts.ts';

test.each([0, 1, 100, 101, 30_000])('a part with arrays of %i items unzips to its JSON', (length) => {
  const files = Array.from({ length }, (_, index) => ({ key: `é"${index}`, goneAt: undefined }));
  for (const value of [{}, { files }, { gone: undefined, id: 'a', files, again: files, table: { name: null } }]) {
    const { gzipped, jsonLength } = pack(value);
    const json = gunzipSync(gzipped).toString();
    expect(json).toBe(JSON.stringify(value));
    expect(jsonLength).toBe(json.length);
  }
});

test.each([0, 1, 2, 3])('a character that falls across two batches survives, at offset %i', (offset) => {
  const value = { text: 'a'.repeat(offset) + '😀'.repeat(300_000) };
  expect(gunzipSync(pack(value).gzipped).toString()).toBe(JSON.stringify(value));
});
