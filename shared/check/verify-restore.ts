// What the latest restore has done to each feed.

import { sameSubject } from '../core/finding.ts';
import { grantStatement } from '../core/grant.ts';
import { verifyIntegration } from '../feeds/integrations/restore.ts';
import { type RestoreContext, snapshotUnknown } from '../feeds/interface/restore-context.ts';
import { watchedIntegrations } from '../feeds/interface/watched.ts';
import { ALL_KINDS, kindOf, type WarehouseState } from '../feeds/kinds.ts';
import { isOver } from '../restore/restore.ts';
import { type RestoreResult, result, worstFirst } from '../restore/result.ts';
import { withRestOfWarehouse } from './restore-results.ts';

/** While the restore runs, a warehouse that does not answer is no news. */
function whileRunning(each: RestoreResult): RestoreResult {
  if (each.awaits !== 'sight') return each;
  const text = { summary: 'The restore is still running.', evidence: {}, nextStep: 'Wait until it has ended.' };
  return result('catching-up', each.subject, text);
}

/** A restore can take the monitor's own grant back with it. */
function withGrantHint(each: RestoreResult, { databaseUser }: RestoreContext): RestoreResult {
  if (!each.commands?.includes(grantStatement(databaseUser))) return each;
  return { ...each, nextStep: `The restore may have rolled back the grant. ${each.nextStep}` };
}

/** The worst first. There are none for a warehouse that is seen to have no feed. */
export function verifyFeeds(context: RestoreContext<WarehouseState>): RestoreResult[] {
  const { restore, warehouse, state } = context;
  const ofFeeds = ALL_KINDS.flatMap((kind) => kind.restore.verify(context));
  const all = withRestOfWarehouse(context, ofFeeds, verifyIntegration).map((each) => withGrantHint(each, context));
  // Without its call, the start is only a bound, and no load or table can be placed before or after it.
  const isUndated = !restore.call && warehouse.kind === 'workgroup';
  const dated = all.map((each) =>
    isUndated && /^(not-)?(caught|catching)-up$/.test(each.reason) ? snapshotUnknown(context, each.subject) : each,
  );
  const isRunning = !isOver(restore) && state.warehouse?.condition === 'changing';
  return worstFirst(isRunning ? dated.map(whileRunning) : dated);
}

/**
 * The failures for integrations that an earlier restore took away, and that are still gone. The latest restore says
 * nothing of them, since they went before its snapshot.
 */
export function stillWithoutIntegration(
  context: RestoreContext<WarehouseState>,
  before: RestoreResult[],
  fresh: RestoreResult[],
): RestoreResult[] {
  const { state, operatorActions } = context;
  const integrations = watchedIntegrations(state, operatorActions).feeds;
  const isGone = (name: string) => integrations.some((each) => each.name === name && each.goneAt !== undefined);
  return before.filter(({ subject, reason, integration = subject.name }) => {
    const isRetired = kindOf(subject)
      ?.watched(state, context)
      .retired.some((each) => sameSubject(each, subject));
    const isJudgedAnew = fresh.some((each) => sameSubject(each.subject, subject) || each.integration === integration);
    return reason.startsWith('integration') && isGone(integration) && !isRetired && !isJudgedAnew;
  });
}
