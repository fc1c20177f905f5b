import { withProbe } from '../../shared/observe/probe.ts';
import { readRestoreCalls } from '../../shared/observe/trail.ts';
import { type Blindness, blindnessOf, known } from '../../shared/reading.ts';
import type { RestoreSignal } from '../../shared/restore/restore.ts';
import { isAbout, RESTORE_CALLS } from '../../shared/restore/signals.ts';
import type { Runtime } from '../../shared/runtime.ts';
import { DAY_MS, MINUTE_MS } from '../../shared/time.ts';
import type { Warehouse } from '../../shared/warehouse.ts';

export const TRAIL_DAYS = 90;

/** The warehouse's restores in CloudTrail's event history, and why some may be missing. */
export async function findRestores(
  runtime: Runtime,
  warehouse: Warehouse,
): Promise<{ signals: RestoreSignal[]; gap?: Blindness }> {
  const now = runtime.now();
  const reading = await withProbe(runtime, warehouse, now + MINUTE_MS, (probe) =>
    readRestoreCalls(probe, RESTORE_CALLS[warehouse.kind].whole, now - TRAIL_DAYS * DAY_MS),
  );
  const signals = (known(reading) ?? []).filter((each) => isAbout(each, warehouse)).map((each) => each.signal);
  return { signals, gap: blindnessOf(reading) };
}
