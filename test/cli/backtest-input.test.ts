import { expect, test } from 'vitest';
import { generateRhythms } from '../../bench/rhythms-generated.ts';
import { parseArrivalTimes } from '../../cli/input/arrival-times.ts';
import { HOUR_MS, isoTime, MINUTE_MS } from '../../shared/core/time.ts';
import { beforeLongGaps, replay } from '../../shared/patterns/replay.ts';
import { cli, temporaryFile } from '../support/cli.ts';
import { startSandbox } from '../support/sandbox.ts';

const read = (content: string, order?, zone = 'UTC') => parseArrivalTimes(content, 'f', zone, order).times.map(isoTime);

test.each([
  '2 Dec 2026 21:10',
  '02-DEC-26 21:10:00',
  '2026-Dec-02 21:10',
  'Dec 2, 2026 9:10 PM',
  'a.csv,"December 2nd, 2026 at 9:10 pm",17',
  'Wed, 02 Dec 2026 21:10:00 GMT',
  'Wed Dec  2 21:10:00 UTC 2026',
  '02/Dec/2026:22:10:00 +0100',
  'export 1 May 2025.csv\tDecember 2, 2026, 16:10:00 (UTC-05:00)',
])('reads the month in %j', (line) => {
  expect(read(line)).toEqual(['2026-12-02T21:10:00Z']);
});

test.each([
  ['02/12/2026 21:10\n15/12/2026 09:00'],
  ['02.12.2026, 21:10\n15.12.2026, 09:00'],
  ['12/2/2026, 9:10:00 PM\n12/15/2026, 9:00:00 AM'],
  ['12/2/26 21:10\n12/15/26 9:00'],
  ['02.12.26 21:10\n15.12.26 09:00', 'dmy'],
])('one date settles the order of all in %j', (content, order) => {
  expect(read(content, order)).toEqual(['2026-12-02T21:10:00Z', '2026-12-15T09:00:00Z']);
});

test.each([
  ['time\n01/01/2026 09:00\n02/12/2026 21:10', /line 3: .* is ambiguous.*--date-order/],
  ['26/12/15 09:00', /ambiguous/],
  ['15/12/2026 09:00\n12/16/2026 09:00', /line 2: .* read as dmy/],
  ['Feb 30, 2026 09:00', /line 1/],
  [`2026-12-15,${'x'.repeat(5000)}`, /line 1: .* limit of 4096 characters/],
  ['\n'.repeat(300_001), /limit of 300000 lines/],
])('refuses input %#', (content, message) => {
  expect(() => read(content)).toThrow(message);
});

test('local times are right on either side of a clock change', () => {
  const content = ['07 23:30', '08 01:30', '08 03:30', '09 00:00'].map((time) => `2026-03-${time}`).join('\n');
  expect(read(content, undefined, 'America/New_York').map((time) => time.slice(8, 16))).toEqual([
    '08T04:30',
    '08T06:30',
    '08T07:30',
    '09T04:00',
  ]);
});

test('a code fence and a row of totals are no arrivals', () => {
  expect(read('```csv\na.csv,2026-12-15 09:10:00,7\nTotal,,7\n```')).toEqual(['2026-12-15T09:10:00Z']);
});

test('markers are no arrivals, in a listing or in a column', () => {
  const content = `2026-12-15 09:10:00       2048 in/a_SUCCESS.csv
2026-12-15 09:11:00        124 in/day=1/_committed_17
2026-12-15 09:12:00   12 Bytes .part-0.csv.crc
2026-12-15 09:13:00    2.0 KiB in/_temporary/0/part-0.csv
in/_SUCCESS,2026-12-15 09:14:00`;
  expect(read(content)).toEqual(['2026-12-15T09:10:00Z']);
});

test('skipping the arrivals before short gaps changes no alert', () => {
  const times = new Map(generateRhythms(1)).get('every 10 min, late and skipping').slice(0, 2500);
  const withOutages = times.filter((_, index) => index % 400 < 400 - 20 * Math.floor(index / 400));
  const [all, few] = [replay(withOutages), replay(withOutages, beforeLongGaps(withOutages))];
  expect(all.alerts.length).toBeGreaterThan(2);
  expect([few.alerts, few.latest]).toEqual([all.alerts, all.latest]);
  expect(few.deadlines.length).toBeLessThan(all.deadlines.length / 2);
});

test.each([
  [MINUTE_MS, [], 0, /^30001 arrivals/],
  [MINUTE_MS, ['--json'], 2, /30001 deadlines, over the limit of 30000\. .*leave out --json/],
  [HOUR_MS, [], 2, /30001 deadlines, over the limit of 30000\. Keep the newest times\./],
])('30,001 times %i ms apart, with %j, give exit %i', async (gapMs, options, exitCode, message) => {
  const lines = Array.from({ length: 30_001 }, (_, index) => 1_700_000_000_000 + index * gapMs);
  const file = await temporaryFile('times.txt', lines.join('\n'));
  const result = await cli(await startSandbox({ transport: 'direct' }), ['backtest', file, ...options]);
  expect([result.exitCode, result.stdout + result.stderr]).toEqual([exitCode, expect.stringMatching(message)]);
});
