// What the latest restore has done to each feed.

import { grantStatement } from '../core/grant.ts';
import { verifyIntegration } from '../feeds/integrations/restore.ts';
import { type RestoreContext, snapshotUnknown } from '../feeds/interface/restore-context.ts';
import { ALL_KINDS, type Memory } from '../feeds/kinds.ts';
import { isOver } from '../restore/restore.ts';
import { type Result, result, worstFirst } from '../restore/result.ts';
import { withRestOfWarehouse } from './restore-results.ts';

/** While the restore runs, a warehouse that does not answer is no news. */
function whileRunning(each: Result): Result {
  if (each.awaits !== 'sight') return each;
  const text = { summary: 'The restore is still running.', evidence: {}, nextStep: 'Wait until it has ended.' };
  return result('catching-up', each.subject, text);
}

/** A restore can take the monitor's own grant back with it. */
function withGrantHint(each: Result, { databaseUser }: RestoreContext): Result {
  if (!each.commands?.includes(grantStatement(databaseUser))) return each;
  return { ...each, nextStep: `The restore may have rolled back the grant. ${each.nextStep}` };
}

/** The worst first. There are none for a warehouse that is seen to have no feed. */
export function verifyFeeds(inquiry: RestoreContext<Memory>): Result[] {
  const { restore, warehouse, memory } = inquiry;
  const ofFeeds = ALL_KINDS.flatMap((kind) => kind.restore.verify(inquiry));
  const all = withRestOfWarehouse(inquiry, ofFeeds, verifyIntegration).map((each) => withGrantHint(each, inquiry));
  // Without its call, the start is only a bound, and no load or table can be placed before or after it.
  const isUndated = !restore.call && warehouse.kind === 'workgroup';
  const dated = all.map((each) =>
    isUndated && /^(not-)?(caught|catching)-up$/.test(each.reason) ? snapshotUnknown(inquiry, each.subject) : each,
  );
  const isRunning = !isOver(restore) && memory.warehouse?.condition === 'changing';
  return worstFirst(isRunning ? dated.map(whileRunning) : dated);
}
