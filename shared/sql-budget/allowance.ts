import type { BudgetSettings } from '../config/settings.ts';
import { DAY_MS, type Instant } from '../core/time.ts';

/** Assumed when a workgroup does not state its base capacity: AWS's default, and a dear one. */
const DEFAULT_BASE_RPU = 128;
const MIN_LOOKS_PER_DAY = 2;

/** A burst of SQL bills a minute of base capacity. */
export function usdPerLook(budget: BudgetSettings, baseRpu = DEFAULT_BASE_RPU): number {
  return (baseRpu * budget.usdPerRpuHour) / 60;
}

export function looksPerDay(budget: BudgetSettings, baseRpu?: number): number {
  const affordable = Math.floor(budget.usdPerDay / usdPerLook(budget, baseRpu) + 1e-9);
  return Math.max(MIN_LOOKS_PER_DAY, Math.min(budget.looksPerDay, affordable));
}

/** The budget holds in any 24 hours, not only between midnights. */
export function withinDay(looks: Instant[], now: Instant): Instant[] {
  return looks.filter((at) => now - at < DAY_MS);
}

/** Whether, after a look now, one every `intervalMs` for the next day would still keep within `allowance`. */
export function leavesRoom(paid: Instant[], now: Instant, allowance: number, intervalMs: number): boolean {
  for (let later = 0; later * intervalMs < DAY_MS; later++) {
    if (withinDay(paid, now + later * intervalMs).length + 1 + later > allowance) return false;
  }
  return true;
}
