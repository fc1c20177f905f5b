import { expect, test } from 'vitest';
import { parseConfig } from '../../shared/config/parse.ts';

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

test.each(['31 2 *', '1 * +1#3'])('thousands of crons that never occur, on "%s", are refused quickly', (days) => {
  const line = (_, at) => `      j${at}: { expect: { cron: "${at % 60} ${Math.floor(at / 60) % 24} ${days}" } }\n`;
  const text = `warehouses:\n  - workgroup: abc\n    jobs:\n${Array.from({ length: 5500 }, line).join('')}`;
  const before = process.cpuUsage();
  expect(() => parseConfig(text, 'f')).toThrow(/^f:4: warehouses\[0\]\.jobs\.j0\.expect\.cron: .*at least 1 more$/s);
  expect(process.cpuUsage(before).user / 1e6).toBeLessThan(6);
});

test.each(['0 0 29 2 *', '0 0 29 2 +1', '0 0 31 2 1', '0 0 * 2 1#5'])('the rare cron "%s" is accepted', (cron) => {
  expect(() => parseConfig(`warehouses: [{ cluster: a, maintenance: [{ cron: "${cron}", for: 1h }] }]`)).not.toThrow();
});
