import { describe, expect, it } from 'vitest';
import { isoTime } from '../../../shared/core/time.ts';
import { judgeVolume } from '../../../shared/patterns/volume.ts';
import { days, hours, minutes } from '../../support/check.ts';
import { cli, temporaryFile } from '../../support/cli.ts';
import { paged, startFiles } from '../files/setup.ts';
import { DROP, ENDED, twiceDaily } from './setup.ts';

describe('a stream that turns to empty files', () => {
  /** Six days of files every ten minutes, of which the last is at 08:11. Empty ones follow. */
  async function stream(job = '') {
    const scene = await startFiles({ schedule: '5m', settings: job && `jobs: { orders_in: { ${job} } }` });
    const { sandbox, orders } = scene;
    const first = sandbox.now() + minutes(1);
    orders.seedHistory(Array.from({ length: 864 }, (_, index) => first - minutes(10 * (864 - index))));
    const source = { content: {} };
    const timer = sandbox.clock.every(minutes(10), () => orders.deliver(undefined, source.content), first);
    await scene.watch(minutes(12));
    source.content = { rows: 0, size: 0 };
    return { ...scene, source, timer };
  }

  it('is a drop when a silence would have been told, until data has come in a whole delivery', async () => {
    const { sandbox, elapse, source } = await stream();
    expect([await elapse(minutes(30)), await elapse(minutes(5))]).toEqual([[], [DROP]]);
    expect(JSON.stringify(sandbox.slack().messages)).toMatch(/since 2026-12-15 08:31 UTC hold 0 bytes.*usual: orders/);
    source.content = {};
    expect([await elapse(minutes(10)), await elapse(minutes(10))]).toEqual([[], [ENDED]]);
  });

  it('pages by a declared deadline, as a drop from its declared volume', async () => {
    const { elapse } = await stream('expect: { every: 12m }, volume: { minBytes: 5kB }');
    expect(await elapse(minutes(15))).toEqual(paged('Volume drop'));
    expect(await elapse(minutes(40))).toEqual([]);
  });

  it('is a silence too once they stop', async () => {
    const { elapse, timer } = await stream('expect: { every: 12m }');
    expect(await elapse(minutes(15))).toEqual([DROP]);
    timer.cancel();
    expect(await elapse(minutes(15))).toEqual(paged('Source silent'));
  });

  it('is told as a drop alone by backtest, and as early', async () => {
    const { sandbox } = await startFiles();
    const line = (index: number) => {
      const at = isoTime(Date.parse('2026-11-01T00:01Z') + minutes(10 * index));
      return `${at.slice(0, 19).replace('T', ' ')} ${index > 865 && index < 886 ? 0 : 8000} in/${index}.csv`;
    };
    const file = await temporaryFile('listing.txt', Array.from({ length: 900 }, (_, index) => line(index)).join('\n'));
    const { stdout } = await cli(sandbox, `backtest ${file}`);
    expect(stdout).toMatch(/No alerts.*1 drop in volume.\s+2026-11-07 00:41 UTC {2}0 bytes/s);
  });
});

describe('empty files', () => {
  const EMPTY = { rows: 0, size: 0 };

  it('that keep coming do not keep a daily delivery from being judged', async () => {
    const settings = 'jobs: { orders_in: { expect: { cron: "0 9 * * *" }, volume: { minBytes: 5kB } } }';
    const { sandbox, orders, watch, elapse } = await startFiles({ schedule: '1h', settings });
    orders.seedHistory(Array.from({ length: 21 }, (_, index) => sandbox.now() + hours(1) - days(21 - index)));
    await watch(minutes(65));
    orders.deliver(undefined, EMPTY);
    sandbox.clock.every(minutes(15), () => orders.deliver(undefined, EMPTY));
    expect(await elapse(hours(1))).toEqual(paged('Volume drop'));
  });

  it('do not end a silence, which data does', async () => {
    const settings = 'jobs: { orders_in: { expect: { every: 90m } } }';
    const { sandbox, orders, watch, elapse } = await startFiles({ schedule: '1h', settings });
    orders.seedHistory(Array.from({ length: 360 }, (_, index) => sandbox.now() - hours(360 - index) + minutes(10)));
    await watch(minutes(5));
    expect(await elapse(hours(2))).toEqual(paged('Source silent'));
    let content: object = EMPTY;
    sandbox.clock.every(hours(1), () => orders.deliver(undefined, content));
    expect(await elapse(hours(3))).toEqual([DROP]);
    content = {};
    expect((await elapse(hours(2))).join()).toContain('Resolved: Source silent');
  });

  it('stay a drop through the hours that are usually empty', () => {
    const hasData = (hour: number) => hour < 14 * 24 && hour % 24 >= 8 && hour % 24 < 20;
    const whole = Array.from({ length: 15 * 24 + 3 }, (_, hour) => ({
      ...{ firstAt: hours(hour), lastAt: hours(hour), bytes: hasData(hour) ? 8000 : 0 },
    }));
    const before = { drop: { since: days(14), low: 4000 }, emptied: whole[14 * 24 + 8] };
    expect(judgeVolume({ whole, gapMs: hours(1) }, before).drop).toEqual(before.drop);
  });
});

it('an empty file that is counted with the delivery before it does not meet a deadline', async () => {
  const { orders, elapse } = await twiceDaily();
  orders.deliver('afternoon.csv', { rows: 0, size: 0 });
  expect((await elapse(hours(3))).join()).toContain('Source silent');
});
