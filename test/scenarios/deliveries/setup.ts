import { expect } from 'vitest';
import { days, hours, minutes } from '../../support/check.ts';
import { startFiles } from '../files/setup.ts';

export const DROP = 'slack 🟡 Volume drop: dev/orders_in';
export const ENDED = 'slack ✅ Resolved: Volume drop: dev/orders_in';
export const HEADER = { rows: 0, size: 30 };

/** Three weeks of files of 8,000 bytes at 09:00, with the stack deployed. It is 09:05 on Tuesday 15 December. */
export async function dailyFeed(job = '', options = {}) {
  const scene = await startFiles({ schedule: '1h', settings: job && `jobs: { orders_in: { ${job} } }`, ...options });
  const nine = scene.sandbox.now() + hours(1);
  scene.orders.seedHistory(Array.from({ length: 21 }, (_, index) => nine - days(21 - index)));
  await scene.watch(minutes(65));
  return { ...scene, lastText: () => JSON.stringify(scene.sandbox.slack().messages.at(-1)) };
}

/** Files are due at 09:00 and 15:00. It is 15:05, and the morning's has come. */
export async function twiceDaily(volume = '') {
  const settings = `jobs: { orders_in: { expect: { cron: "0 9,15 * * *" }, ${volume} } }`;
  const scene = await startFiles({ schedule: '1h', settings });
  const nine = scene.sandbox.now() + hours(1);
  const mornings = Array.from({ length: 14 }, (_, index) => nine - days(14 - index));
  scene.orders.seedHistory(mornings.flatMap((at) => [at, at + hours(6)]));
  await scene.watch(minutes(65));
  scene.orders.deliver('morning.csv');
  expect(await scene.elapse(hours(6))).toEqual([]);
  return scene;
}
