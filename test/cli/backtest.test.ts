import { describe, expect, test } from 'vitest';
import { generateRhythms } from '../../bench/rhythms-generated.ts';
import { runCli } from '../../cli/program.ts';
import { printable } from '../../shared/core/text.ts';
import { DAY_MS, isoTime } from '../../shared/core/time.ts';
import { rememberArrivals } from '../../shared/patterns/arrivals.ts';
import { learnDeadline } from '../../shared/patterns/learned.ts';
import { temporaryFile } from '../support/cli.ts';

async function backtest(content: string, ...options: string[]) {
  const [out, err]: [string[], string[]] = [[], []];
  const exitCode = await runCli(['backtest', await temporaryFile('times.txt', content), ...options], {
    terminal: {
      out: (line) => out.push(line),
      err: (line) => err.push(line),
      progress() {},
      paint: (_style, text) => printable(text),
      columns: 120,
    },
    connect: () => Promise.reject(new Error('backtest needs no AWS')),
  });
  return { exitCode, stdout: out.join('\n'), stderr: err.join('\n') };
}

async function deadlines(content: string, ...options: string[]): Promise<{ after: string; due: string | null }[]> {
  return JSON.parse((await backtest(content, '--json', ...options)).stdout).deadlines;
}

describe('backtest', () => {
  test.each(['every 10 min, late and skipping', 'weekdays, with holidays'])(
    'agrees with checks on "%s"',
    async (name) => {
      const times = new Map(generateRhythms(1)).get(name)?.slice(0, 800) ?? [];
      const replayed = await deadlines(times.map(isoTime).join('\n'));
      expect(replayed[0]?.due).toBeNull();
      expect(replayed.at(-1)?.due).toBeTruthy();
      let known: number[] = [];
      // A check is handed many arrivals at once, some of which it has seen before.
      for (let seen = 37; seen <= times.length; seen += 37) {
        known = rememberArrivals(known, times.slice(Math.max(0, seen - 60), seen).reverse());
        const learned = learnDeadline(known);
        expect(replayed[seen - 1]?.due).toBe(learned ? isoTime(learned.dueAt) : null);
      }
    },
  );

  test('tells when it would have alerted, and what to pin', async () => {
    const days = Array.from({ length: 40 }, (_, day) => isoTime(Date.UTC(2026, 0, 1, 6) + day * DAY_MS));
    const { exitCode, stdout } = await backtest(days.toSpliced(34, 1).join('\n'));
    expect(exitCode).toBe(0);
    expect(stdout).toContain('1 alert since');
    expect(stdout).toMatch(/2026-02-04 06:25 UTC .* a file came 23 h 35 min later/);
    expect(stdout).toContain('expect: { cron: "0 6 * * *", grace: 90m, except: [2026-02-04] }');
    expect((await backtest(days.slice(0, 3).join('\n'))).stdout).toContain('Still learning');
  });

  test.each([
    [
      'any order, repeats and a header',
      '\ufefftime\r\n2026-12-15T21:00:00Z\r\n\r\n2026-12-15T09:10:00Z\r\n2026-12-15T21:00Z',
    ],
    ['offsets', '2026-12-15T14:40:00+05:30\n2026-12-15 13:00:00 -0800\n2026-12-15 09:10:00.000+00'],
    ['epoch times', '1797325800\n1797368400000'],
    [
      'a spreadsheet',
      'Arrivals;\nkey;time\n"in/2025-01-01T00:00.csv";"2026/12/15 9:10 AM"\nb.csv;2026/12/15 9:00 PM\n;',
    ],
    ['psql', ' start_time\n------------\n 2026-12-15 09:10:00\n 2026-12-15 21:00:00\n(2 rows)'],
    [
      'aws s3 ls',
      `           PRE old/
2026-12-15 09:10:00       2048 in/a, 2025-01-01 00:00:00
2026-12-15 09:11:00          0 in/_SUCCESS
2026-12-15 21:00:00    0.5 KiB in/b.csv

Total Objects: 3
   Total Size: 2560`,
    ],
  ])('reads %s', async (_, content) => {
    expect((await deadlines(content)).map(({ after }) => after)).toEqual([
      '2026-12-15T09:10:00Z',
      '2026-12-15T21:00:00Z',
    ]);
  });

  test('says how it read times without a zone, and can be told', async () => {
    const content = '2026-07-01 09:00:00\n2026-12-01 09:00:00\n2026-12-02 09:00:00Z';
    expect((await backtest(content)).stderr).toContain('read as UTC');
    const local = await deadlines(content, '--timezone', 'America/New_York');
    expect(local.map(({ after }) => after.slice(11, 13))).toEqual(['13', '14', '09']);
    expect(await backtest(content, '--timezone', 'Mars')).toMatchObject({ exitCode: 2, stdout: '' });
  });

  test.each([
    ['2026-12-15T09:10:00Z\n\nyesterday', 'line 3: "yesterday" holds no time'],
    ['01/02/2026 09:10\n2026-12-15T09:10:00Z', 'line 1: "01/02/2026 09:10" is ambiguous'],
    ['2026-02-30T09:10:00Z', 'line 1'],
    ['2026-12-15 09:10:00 EST', 'line 1'],
    ['2026-12-15 13:10 AM', 'line 1'],
    ['date,time\n2026-12-15,09:10:00', 'line 2'],
    ['2026-12-15T09:10:00Z,2026-12-15T09:11:00Z', 'several times'],
    ['time\n', 'holds no times'],
  ])('refuses %j', async (content, message) => {
    expect(await backtest(content, '--json')).toEqual({
      exitCode: 2,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });
});
