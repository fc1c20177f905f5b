import { SECOND_MS } from '../../../core/time.ts';
import type { CheckScope } from '../../interface/check-context.ts';
import { change, type TrackedFile } from '../files/file.ts';
import { revise } from '../files/ledger.ts';
import type { AutoCopyState } from './state.ts';
import { watchedLedgers, withLedgers } from './watched-ledgers.ts';

/** Time for an upload's event to reach Redshift's queue. */
const EVENT_DELAY_MS = 15 * SECOND_MS;

/**
 * A multipart upload is dated from its start, so one that looks overdue may only just have ended. A stack sees on a
 * later check whether it was taken up. A command has no later check, so it waits a little and looks once more.
 */
export function lateUploads(
  scope: CheckScope,
  state: AutoCopyState,
): { changes: AutoCopyState; afterMs: number } | undefined {
  const asOf = state.sql?.asOf ?? 0;
  const watched = watchedLedgers(scope, state);
  const backdated = watched.map((each) => {
    const isInDoubt = ({ state, was, writtenAt, arrivedAt }: TrackedFile) =>
      state === 'pending' && !was && writtenAt === asOf && asOf - arrivedAt > each.rules.stallMs;
    const files = each.ledger.files.map((file) =>
      isInDoubt(file) ? change(file, { stateAt: file.undoneAt ?? file.arrivedAt, writtenAt: undefined }) : file,
    );
    return { ...each, ledger: revise(each.ledger, { files }) };
  });
  if (backdated.every(({ ledger }, index) => ledger === watched[index]?.ledger)) return undefined;
  return { changes: withLedgers(state, backdated), afterMs: EVENT_DELAY_MS };
}
