import { expect, it } from 'vitest';
import { cli } from '../support/cli.ts';
import { startSandbox } from '../support/sandbox.ts';

it('plays a morning through the real handlers, in which every problem opens and ends', async () => {
  const outside = await startSandbox();
  const { exitCode, stdout, stderr } = await cli(outside, 'demo', { columns: 80 });
  expect([exitCode, stderr, outside.meter().calls]).toEqual([0, '', {}]);

  const morning = stdout.slice(0, stdout.indexOf('still firing'));
  const told = (pattern: RegExp) => [...morning.matchAll(pattern)].map(([, what]) => what).sort();
  const problems = ['Job stalled  dev/clicks_in', 'Load failed  dev/orders_in', 'Tables failed  shop'];
  expect(told(/│ 🔴 (.*)/g)).toEqual(problems);
  expect(told(/│ ✅ Resolved: (.*)/g)).toEqual(problems);
  expect(told(/→ ALARM +(\S+) +sent/g)).toHaveLength(3);
  expect(told(/ALARM → OK +(\S+)/g)).toEqual(told(/→ ALARM +(\S+)/g));
  expect(stdout).toMatch(/🟡 Volume drop +dev\/prices_in.*✅ Resolved: Volume drop/s);
});
