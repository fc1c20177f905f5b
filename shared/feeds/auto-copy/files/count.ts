// Counts each file for the history: once when it arrives, once if it is rejected, and once when its COPY is on record.

import { type Span, utcDate } from '../../../core/spans.ts';
import { countOn, type DayTally, durationOf, type Tally } from '../../../core/tally.ts';
import type { Instant } from '../../../core/time.ts';
import type { Rewind } from '../../../restore/rewinds.ts';
import { deliveryTimeOf } from './arrivals.ts';
import type { FileContext } from './context.ts';
import { change, type TrackedFile } from './file.ts';
import { type Ledger, revise } from './ledger.ts';
import { presentLoad } from './loads.ts';

/** A job's COPY that found no rows leaves no load of its own, and so no time. */
function loadOf(file: TrackedFile, arrivedAt: Instant, rewinds: Rewind[]): DayTally | undefined {
  const load = file.state === 'loaded' ? presentLoad(file, rewinds) : undefined;
  if (!load?.exact) return load && file.rowShare === 0 ? { loadedFiles: 1, rows: 0 } : undefined;
  const rows = load.rows ?? file.rowShare;
  return rows === undefined ? undefined : { loadedFiles: 1, rows, delay: durationOf(load.at - arrivedAt) };
}

/** Adds to `days` what is new of the files that arrived after `from`, and marks it in each file as counted. */
export function countFiles(
  ledger: Ledger,
  { from, elsewhere }: { from: Instant; elsewhere: Span[] },
  { rules, rewinds }: FileContext,
  days: Tally['days'],
): Ledger {
  const files = ledger.files.map((file) => {
    let { counted } = file;
    const arrivedAt = deliveryTimeOf(file);
    if (counted === 'load' || arrivedAt <= from || file.state === 'out-of-scope') return file;
    if (elsewhere.some(({ start, end }) => start < arrivedAt && arrivedAt <= end)) return file;
    if (!counted) {
      // Until S3 or the job's record has shown it, its time is only that of a COPY.
      if (file.size === undefined || !rules.isData(file)) return file;

      countOn(days, utcDate(arrivedAt), { files: 1, bytes: file.size });
      counted = 'arrival';
    }
    if (counted === 'arrival' && file.wasRejected) {
      countOn(days, utcDate(arrivedAt), { rejectedFiles: 1 });
      counted = 'rejection';
    }
    const load = loadOf(file, arrivedAt, rewinds);
    if (load) {
      countOn(days, utcDate(arrivedAt), load);
      counted = 'load';
    }
    return counted === file.counted ? file : change(file, { counted });
  });
  return revise(ledger, { files });
}
