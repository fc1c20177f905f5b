import { withAwsCall } from '../../shared/aws/call.ts';
import type { Runtime } from '../../shared/aws/runtime.ts';
import { known, type ReadFailure, type Reading, readFailureOf } from '../../shared/core/reading.ts';
import { DAY_MS, MINUTE_MS } from '../../shared/core/time.ts';
import type { Warehouse } from '../../shared/core/warehouse.ts';
import { readRestoreCalls } from '../../shared/restore/read/cloudtrail.ts';
import type { RestoreSignal } from '../../shared/restore/restore.ts';
import { type AddressedSignal, isAbout, RESTORE_CALLS } from '../../shared/restore/signals.ts';

export const TRAIL_DAYS = 90;

/** A warehouse's restores in CloudTrail's event history, and why some may be missing. */
export interface FoundRestores {
  signals: RestoreSignal[];
  gap?: ReadFailure;
}

export type RestoreFinder = (warehouse: Warehouse) => Promise<FoundRestores>;

interface Reach {
  lookBackMs: number;
  timeLimitMs: number;
}

const placeOf = ({ account, region }: Warehouse) => `${account}/${region}`;

/** Serves any of `warehouses`, and reads the history once for each account and Region, when first asked of it. */
export function restoreFinder(runtime: Runtime, warehouses: Warehouse[], reach: Reach): RestoreFinder {
  const readings = new Map<string, Promise<Reading<AddressedSignal[]>>>();

  function readPlaceOf(warehouse: Warehouse) {
    const now = runtime.now();
    const here = warehouses.filter((each) => placeOf(each) === placeOf(warehouse));
    const eventNames = [...new Set(here.flatMap(({ kind }) => RESTORE_CALLS[kind].whole))];
    return withAwsCall(runtime, warehouse, now + reach.timeLimitMs, (aws) =>
      readRestoreCalls(aws, eventNames, now - reach.lookBackMs),
    );
  }

  return async (warehouse) => {
    const pending = readings.get(placeOf(warehouse)) ?? readPlaceOf(warehouse);
    readings.set(placeOf(warehouse), pending);
    const reading = await pending;
    const signals = (known(reading) ?? []).filter((each) => isAbout(each, warehouse)).map((each) => each.signal);
    return { signals, gap: readFailureOf(reading) };
  };
}

export function findRestores(runtime: Runtime, warehouse: Warehouse): Promise<FoundRestores> {
  return restoreFinder(runtime, [warehouse], { lookBackMs: TRAIL_DAYS * DAY_MS, timeLimitMs: MINUTE_MS })(warehouse);
}
