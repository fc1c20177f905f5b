// Completes the results of a restore, planned or past, with what no feed speaks for.

import type { Subject } from '../core/finding.ts';
import { blind, isWhole } from '../core/reading.ts';
import type { Dependent } from '../feeds/integrations/restore.ts';
import { outOfSight, type RestoreContext } from '../feeds/interface/restore-context.ts';
import { watchedIntegrations } from '../feeds/interface/watched.ts';
import { ALL_KINDS, type Memory } from '../feeds/kinds.ts';
import type { Result } from '../restore/result.ts';
import { sqlBlindSpots } from './blind-spots.ts';

/** Adds the integrations whose feeds are not there or cannot be seen, and the warehouse if its lists are not whole. */
export function withRestOfWarehouse(
  inquiry: RestoreContext<Memory>,
  ofFeeds: Result[],
  judgeIntegration: (inquiry: RestoreContext, dependent: Dependent) => Result | undefined,
): Result[] {
  const { memory, warehouse, restore, decisions } = inquiry;
  const feedless = watchedIntegrations(memory, decisions)
    .feeds.filter(({ name }) => !ofFeeds.some((each) => each.integration === name))
    .filter(({ goneAt = Infinity }) => goneAt > (restore.snapshot?.at ?? restore.startedAt))
    .flatMap(
      (integration) =>
        judgeIntegration(inquiry, { subject: { kind: 'integration', name: integration.name }, integration }) ?? [],
    );
  const found = [...ofFeeds, ...feedless];
  // A feed that cannot be seen is not on the list, so the list itself must be vouched for.
  const lists = [memory.statusSight, memory.integrations.sight, ...ALL_KINDS.map((kind) => kind.listRead(memory))];
  if (lists.every(isWhole) || found.some((each) => each.awaits === 'sight')) return found;
  const subject: Subject = { kind: 'warehouse', name: warehouse.name };
  return [...found, outOfSight(inquiry, subject, ...lists, ...sqlBlindSpots(memory).map(blind))];
}
