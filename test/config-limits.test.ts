import { expect, test } from 'vitest';
import { parseConfig } from '../shared/config/parse.ts';

const jobs = (total: number, settings: string) =>
  Array.from({ length: total }, (_, index) => `      job_${index}: ${settings}\n`).join('');

test.each([
  ['a long key', `schedule: 5m\n? ${'k'.repeat(300_000)}\n: 1`, /^f:2: .* limit of 4096 characters$/],
  ['many values', `\n\na: [${'1,'.repeat(450_000)}]`, /^f:3: over the limit of 150000 keys/],
  ['deep brackets', `a: ${'['.repeat(100_000)}`, /^f:1: nested over the limit of 32 levels$/],
  ['deep indentation', Array.from({ length: 999 }, (_, at) => `${' '.repeat(at)}a:\n`).join(''), /^f:258: indented/],
  ['deep dashes', '- '.repeat(100_000), /^f:1: nested over the limit of 32 levels$/],
  [
    'aliases of a large value',
    `a: &a [${'1,'.repeat(1000)}]\nb: [${'*a,'.repeat(1000)}]`,
    /^f:2: .*alias written out$/,
  ],
  ['an alias inside its anchor', 'a: &a [*a]', /^f:1: .*alias written out$/],
])('%s is refused', (_, text, message) => {
  expect(() => parseConfig(text, 'f')).toThrow(message);
});

test('forty warehouses with two hundred jobs each are within the limits', () => {
  const warehouse = (_, index) => `  - workgroup: team-${index}\n    jobs:\n${jobs(200, '{ expect: { every: 4h } }')}`;
  expect(parseConfig(`warehouses:\n${Array.from({ length: 40 }, warehouse).join('')}`).warehouses).toHaveLength(40);
});
