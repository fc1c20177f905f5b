import { describe, expect, it } from 'vitest';
import { days, hours, minutes } from '../../support/check.ts';
import { copies, names, once, SMALL_LIMITS, watchFiles } from './setup.ts';

const STARTED = 'slack 🔵 Restore started: reporting';
const TITLE = 'Not recovered from restore: reporting';
const ALARM = 'reporting/warehouse/restore-incomplete (paged)';
const FAILED = [`slack 🔴 ${TITLE}`, `ALARM ${ALARM}`];
const RESOLVED = [`slack ✅ Resolved: ${TITLE}`, `OK ${ALARM}`];
const ACKNOWLEDGED = [`slack ⚪ Acknowledged: ${TITLE}`, `OK ${ALARM}`];

/** A snapshot, and this many files loaded after it. */
async function afterSnapshot(total: number, options = {}) {
  const scene = await watchFiles({ kind: 'workgroup', ...options });
  const { warehouse, orders, elapse, run } = scene;
  const snapshot = warehouse.snapshot('nightly');
  await elapse(minutes(1));
  const keys = names(total).map((name) => orders.deliver(name));
  expect(await elapse(hours(1))).toEqual([]);
  /** People are at work from then on, so that no check waits for the budget to run SQL. */
  function restore(how = {}) {
    warehouse.keepBusy();
    warehouse.restore(snapshot, how);
  }
  return { ...scene, restore, keys, verify: async () => (await run('restore verify --json')).json };
}

describe('a restore that undid more files than any limit', () => {
  it.each([
    ['kept', 0],
    ['wiped', 0],
    ['kept', 10],
  ])('is over only when all are loaded, with its history %s and a snapshot %i days old', async (history, age) => {
    const scene = await afterSnapshot(40, { limits: SMALL_LIMITS });
    const { orders, restore, first, keys, elapse, down, recover, loadMissed } = scene;
    await down(days(age));
    expect(await elapse(minutes(30))).toEqual([]);
    restore({ history, catchUpMs: Infinity });
    expect(await elapse(hours(2))).toEqual([STARTED, ...FAILED]);
    expect(scene.sandbox.slack().messages.at(-1).text).toMatch(/At least \d+ files|40 files/);
    expect((await recover()).missed.sort()).toEqual(keys);

    orders.copyByHand(keys.slice(0, 20));
    expect(await elapse(hours(1))).toEqual([]);
    expect(await loadMissed()).toEqual(keys.slice(20));
    // A file could have come and gone without trace while no check ran.
    const doubt = age > 0 ? '🟡 Files unverified: dev/orders_in; ' : '';
    expect(await elapse(hours(1))).toEqual([`slack ${doubt}✅ Resolved: ${TITLE}`, `OK ${ALARM}`]);
    expect(copies(orders, [first, ...keys])).toEqual(once([first, ...keys]));
  });

  it('pages for files that were deleted from S3 after they were archived', async () => {
    const { orders, restore, keys, elapse, states } = await afterSnapshot(40, { limits: SMALL_LIMITS });
    const deleted = keys.slice(10, 13);
    for (const key of deleted) orders.bucket.delete(key);
    restore({ history: 'wiped' });
    expect(await elapse(hours(2))).toEqual([STARTED, ...FAILED]);
    expect(Object.keys(await states(orders, '--state', 'lost')).sort()).toEqual(deleted);
  });
});

describe('a file that a restore lost', () => {
  async function withLostFile(options = {}, how = {}) {
    const scene = await afterSnapshot(2, options);
    const { orders, restore, keys, elapse } = scene;
    const { etag } = orders.bucket.get(keys[0]);
    orders.bucket.delete(keys[0]);
    restore(how);
    expect(await elapse(minutes(45))).toEqual([STARTED, ...FAILED]);
    return { ...scene, lost: keys[0], putBack: () => orders.bucket.put(keys[0], { etag }) };
  }

  it.each(['kept', 'wiped'])('is still lost after a second restore, with its history %s', async (history) => {
    const { warehouse, orders, lost, elapse, status, verify } = await withLostFile();
    const later = warehouse.snapshot('later');
    await elapse(minutes(1));
    orders.deliver('new.csv');
    await elapse(minutes(30));
    warehouse.restore(later, { history });
    expect(await elapse(hours(2))).toEqual([STARTED]);
    expect(await status()).toBe(1);
    expect((await verify()).results).toMatchObject([{ reason: 'files-lost', evidence: { firstFiles: [lost] } }]);
  });

  it('is not recovered by being put back, but by being loaded', async () => {
    const { orders, lost, putBack, elapse, status, loadMissed } = await withLostFile();
    orders.bucket.notifies = false;
    putBack();
    for (let step = 0; step < 4; step++) expect([await elapse(minutes(30)), await status()]).toEqual([[], 1]);
    expect(await loadMissed()).toEqual([lost]);
    expect(await elapse(hours(1))).toEqual(RESOLVED);
  });

  it.each([
    ['the job', true],
    ['a COPY', false],
  ])('is loaded once, by %s, when the advice is followed, and the whole gap counts', async (_, notifies) => {
    const { sandbox, warehouse, orders, keys, lost, putBack, elapse, verify, loadMissed } = await withLostFile();
    await elapse(minutes(30));
    expect((await verify()).results[0].nextStep).toMatch(/^Put each file back.*wait 15 min.*`recover`/);
    orders.bucket.notifies = notifies;
    const putBackAt = sandbox.now();
    putBack();
    expect(await loadMissed(), 'at once').toEqual([]);
    const told = await elapse(minutes(15) + 1000);
    expect(await loadMissed()).toEqual(notifies ? [] : [lost]);
    const loadedBy = notifies ? putBackAt + minutes(1) : sandbox.now();
    expect([...told, ...(await elapse(hours(1)))]).toEqual(RESOLVED);
    expect(copies(orders, keys)).toEqual([1, 1]);

    const { verdict, secondsToRecover } = await verify();
    const recoveredAt = warehouse.lastRestore.startedAt + secondsToRecover * 1000;
    expect(verdict).toBe('pass');
    expect(Math.abs(recoveredAt - loadedBy)).toBeLessThan(minutes(1));
  });

  it('does not mute, by its ack, a file that is lost afterwards', async () => {
    const { orders, keys, elapse, ack, verify } = await withLostFile({}, { catchUpMs: Infinity });
    await ack('reporting');
    expect(await elapse(minutes(15))).toEqual(ACKNOWLEDGED);
    orders.bucket.delete(keys[1]);
    expect(await elapse(minutes(30))).toEqual(FAILED);
    expect((await verify()).results).toMatchObject([{ reason: 'files-lost', evidence: { firstFiles: [keys[1]] } }]);
  });
});
