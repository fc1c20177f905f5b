// Completes the results of a restore, planned or past, with what no feed speaks for.

import type { Subject } from '../core/finding.ts';
import { blind, isWhole } from '../core/reading.ts';
import type { Dependent } from '../feeds/integrations/restore.ts';
import { notSeen, type RestoreContext } from '../feeds/interface/restore-context.ts';
import { watchedIntegrations } from '../feeds/interface/watched.ts';
import { ALL_KINDS, type WarehouseState } from '../feeds/kinds.ts';
import type { RestoreResult } from '../restore/result.ts';
import { sqlBlindSpots } from './blind-spots.ts';

/** Adds the integrations whose feeds are not there or cannot be seen, and the warehouse if its lists are not whole. */
export function withRestOfWarehouse(
  context: RestoreContext<WarehouseState>,
  ofFeeds: RestoreResult[],
  judgeIntegration: (context: RestoreContext, dependent: Dependent) => RestoreResult | undefined,
): RestoreResult[] {
  const { state, warehouse, restore, operatorActions } = context;
  const feedless = watchedIntegrations(state, operatorActions)
    .feeds.filter(({ name }) => !ofFeeds.some((each) => each.integration === name))
    .filter(({ goneAt = Infinity }) => goneAt > (restore.snapshot?.at ?? restore.startedAt))
    .flatMap(
      (integration) =>
        judgeIntegration(context, { subject: { kind: 'integration', name: integration.name }, integration }) ?? [],
    );
  const found = [...ofFeeds, ...feedless];
  // A feed that cannot be seen is not on the list, so the list itself must be vouched for.
  const judged = ALL_KINDS.filter((kind) => !kind.restore.advise);
  const lists = [state.statusRead, state.integrations.lastRead, ...judged.map((kind) => kind.listRead(state))];
  if (lists.every(isWhole) || found.some((each) => each.awaits === 'sight')) return found;
  const subject: Subject = { kind: 'warehouse', name: warehouse.name };
  return [...found, notSeen(context, subject, ...lists, ...sqlBlindSpots(state).map(blind))];
}
