import { DAY_MS, type Instant } from '../../shared/core/time.ts';
import type { Evidence } from './evidence.ts';

/** When each burst of statements reached the workgroup while nobody else was keeping it billed. */
function paidBursts({ world: { warehouse, busy }, witness }: Evidence): Instant[] {
  const bursts = new Map<unknown, Instant>();
  for (const { at } of warehouse.statements) {
    const check = witness.checks.findLast(({ from }) => from <= at);
    const free = busy && busy.from <= at && at < busy.until;
    if (!free && !bursts.has(check)) bursts.set(check, at);
  }
  return [...bursts.values()];
}

export function judgeBudget(evidence: Evidence): void {
  const { world, verdict } = evidence;
  if (world.warehouse.kind !== 'workgroup') return;
  const bursts = paidBursts(evidence);
  for (const at of bursts) {
    const inDay = bursts.filter((other) => other <= at && at - other < DAY_MS).length;
    const occasion = inDay < world.allowance ? 'paid bursts with room to spare' : 'paid bursts at the limit';
    verdict.require('budget', occasion, inDay <= world.allowance, at, `${inDay} in 24 hours, of ${world.allowance}`);
  }
  verdict.count('Totals', 'seconds billed for those bursts', Math.round(world.warehouse.compute.billedSeconds().added));
}
