import type { IntegrationFacts } from '../core/facts.ts';
import { feedsNamed, type Subject, subjectKey } from '../core/finding.ts';
import type { Judgement, Report } from '../core/report.ts';
import type { Instant } from '../core/time.ts';
import { assessIntegration } from '../feeds/integrations/integrations.ts';
import { cannotSee } from '../feeds/interface/cannot-see.ts';
import type { RuleContext } from '../feeds/interface/context.ts';
import { watchedIntegrations } from '../feeds/interface/watched.ts';
import { ALL_KINDS, type AnyKind, type WarehouseState } from '../feeds/kinds.ts';
import { muteRestoreSymptoms } from '../restore/mute.ts';
import { warehouseUnavailable } from './availability.ts';
import { type BlindSpot, warehouseBlindSpots } from './blind-spots.ts';
import { muteSymptoms, withConfiguredSeverity } from './mute.ts';
import { assessRestores, statusAfterRestore } from './restore-findings.ts';
import { reportOf } from './status.ts';
import { withUnconfirmed } from './unconfirmed.ts';

export interface JudgeOptions {
  sql: Report['sql'];
  /** The maintenance window that began last. */
  maintenance?: { end: Instant };
  /** Judges these feeds and their causes alone. */
  onlyFeeds?: string[];
}

function rulesFor(integration: IntegrationFacts): AnyKind['integration'] {
  return ALL_KINDS.find((kind) => kind.integration?.carries(integration))?.integration;
}

/** Asks every question of what is known of a warehouse. */
export function judge(context: RuleContext<WarehouseState>, { sql, maintenance, onlyFeeds }: JudgeOptions): Judgement {
  const warehouse: Subject = { kind: 'warehouse', name: context.warehouse.name };
  const all = ALL_KINDS.flatMap((kind) => kind.assess(context));
  const feeds = onlyFeeds ? [...new Set(onlyFeeds.flatMap((name) => feedsNamed(all, (feed) => feed, name)))] : all;
  const narrowed = onlyFeeds !== undefined;
  const watched = watchedIntegrations(context.state, context.operatorActions);
  const integrations = watched.feeds.filter(({ name }) => !narrowed || feeds.some((feed) => feed.integration === name));
  const hides = (spot: BlindSpot, kind: Subject['kind']) => spot.hides === undefined || spot.hides === kind;
  const blindSpots = warehouseBlindSpots(context).filter(
    (spot) => !narrowed || feeds.length === 0 || feeds.some((feed) => hides(spot, feed.kind)),
  );

  const raw = withUnconfirmed(context, warehouse, [
    warehouseUnavailable(context, warehouse, maintenance?.end),
    cannotSee(context, warehouse, blindSpots),
    ...integrations.flatMap((each) => assessIntegration(context, each, rulesFor(each))),
    ...feeds.flatMap((feed) => feed.assessments),
    ...assessRestores(context, warehouse, narrowed ? feeds : undefined),
  ]).map((each) => withConfiguredSeverity(each, context.settings));
  const inMaintenance = (maintenance?.end ?? 0) > context.now;
  const feedsIntegration = new Map(feeds.map((feed) => [subjectKey(feed), feed.integration ?? '']));
  const assessments = muteSymptoms(
    muteRestoreSymptoms(context.state, raw, context.now),
    feedsIntegration,
    inMaintenance,
  );

  const report = reportOf({
    warehouse: context.warehouse,
    checkedAt: context.now,
    sql,
    feeds: feeds.map(({ assessments: _, ...feed }) => feed),
    integrations: integrations.map(({ name, id, source }) => ({
      name,
      id,
      source: source === 's3' ? 's3' : 'zero-etl',
    })),
    assessments,
    isHidden: (subject) => blindSpots.some((spot) => hides(spot, subject.kind)),
    afterRestore: (subject) => statusAfterRestore(context.state, subject),
    isNarrowed: narrowed,
  });
  const retired = [watched, ...ALL_KINDS.map((kind) => kind.watched(context.state, context))].flatMap(
    (each) => each.retired,
  );
  return { report, assessments, retired };
}
