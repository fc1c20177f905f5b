// Chooses how late a file may be before its feed counts as silent.
import type { Gap } from './history.ts';

/** Margins are tried in steps of this ratio. */
const STEP = 1.08;
const LOG_STEP = Math.log(STEP);
/** A past delay will recur a little longer or shorter. Its odds of exceeding a margin are (delay / margin) ** this. */
const SHARPNESS = 8;
/** A margin costs log(margin) + alerts a month, and alerts beyond this rate count double. */
const NOISY_PER_MONTH = 1.7;
/** A delay more than this many steps below a margin never exceeds it, and one as far above always does. */
const NEAR_STEPS = 14;
const STEPS = 140;

const CHANCE_OF_EXCEEDING = Array.from({ length: 2 * NEAR_STEPS + 1 }, (_, index) => {
  return 1 / (1 + STEP ** (SHARPNESS * (NEAR_STEPS - index)));
});

export interface Margin {
  size: number;
  /** The part of the cost that comes from the alerts to be expected with this margin. */
  alertCost: number;
}

/**
 * Weighs speed against noise: the margin is widened only where that spares enough alerts. Since an outage is one
 * alert however long it was, it does not pay to cover it. `delays` tells how late each gap ended.
 */
export function chooseMargin(gaps: Gap[], delays: number[], least: number): Margin {
  // Monthly rates of delays by size. The entry at `step + NEAR_STEPS` is for delays as large as the margin of that step.
  const lowest = least / STEP ** NEAR_STEPS;
  const rates = new Array<number>(STEPS + 2 * NEAR_STEPS + 1).fill(0);
  let beyond = 0;
  for (let index = 0; index < gaps.length; index++) {
    const delay = delays[index] ?? 0;
    if (delay <= lowest) continue;
    const gap = gaps[index] as Gap;
    const step = Math.min(rates.length - 1, Math.round(Math.log(delay / lowest) / LOG_STEP));
    rates[step] = (rates[step] ?? 0) + gap.perMonth;
    if (step >= 2 * NEAR_STEPS) beyond += gap.perMonth;
  }

  let best = { step: 0, alertCost: Infinity, cost: Infinity };
  for (let step = 0; step < STEPS && step * LOG_STEP < best.cost; step++) {
    beyond -= rates[step + 2 * NEAR_STEPS] ?? 0;
    let alerts = beyond;
    for (let near = 0; near <= 2 * NEAR_STEPS; near++)
      alerts += (rates[step + near] ?? 0) * (CHANCE_OF_EXCEEDING[near] ?? 0);
    const alertCost = alerts + Math.max(0, alerts - NOISY_PER_MONTH);
    const cost = step * LOG_STEP + alertCost;
    if (cost < best.cost) best = { step, alertCost, cost };
  }
  return { size: least * STEP ** best.step, alertCost: best.alertCost };
}
