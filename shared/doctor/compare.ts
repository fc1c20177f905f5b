import type { SqlSession } from '../aws/data-api.ts';
import { type BlindSpot, sqlBlindSpots } from '../check/blind-spots.ts';
import type { Settings } from '../config/settings.ts';
import { type Diagnostic, diagnosticOfFailure } from '../core/diagnostic.ts';
import { GRANT_CURE } from '../core/grant.ts';
import { NO_OPERATOR_ACTIONS } from '../core/operator-actions.ts';
import { nameFirst } from '../core/text.ts';
import { ALL_KINDS, type AnyKind, KINDS, type WarehouseState } from '../feeds/kinds.ts';

const NEAR_LIMIT = 0.8;

function agreement(name: string, spots: BlindSpot[], detail: string, listed: boolean): Diagnostic[] {
  const distinct = new Map(spots.map((spot) => [spot.cause, spot]));
  if (distinct.size > 0) return [...distinct.values()].map((spot) => diagnosticOfFailure(name, spot));
  if (listed) return [{ name, verdict: 'pass', detail }];
  return [{ name, verdict: 'unknown', detail: "AWS's list of integrations is not whole, so SQL was held to nothing." }];
}

function grant({ sql }: WarehouseState, anyBlind: boolean): Diagnostic[] {
  if (!sql?.user) return [];
  const name = 'the grant';
  if (sql.user.seesAll) return [{ name, verdict: 'pass', detail: `${sql.user.name} may see every user's rows` }];
  // The view of grants leaves out roles that are held through another role.
  const detail = `${sql.user.name} has not been granted sys:monitor itself, so it may see only its own jobs.`;
  return [{ name, verdict: anyBlind ? 'fail' : 'warn', detail, cure: GRANT_CURE }];
}

function configuredFeeds(state: WarehouseState, settings: Settings): Diagnostic[] {
  const absent = ALL_KINDS.flatMap(
    (kind) => kind.watched(state, { settings, operatorActions: NO_OPERATOR_ACTIONS }).expected,
  ).map((feed) => feed.name);
  if (absent.length === 0) return [];
  const detail = `The configuration names ${nameFirst(absent)}, which SQL does not show. That is a critical finding.`;
  return [{ name: 'configured feeds', verdict: 'warn', detail, cure: 'Correct the name, or take it out.' }];
}

/** Compares what AWS lists, and what the configuration names, with what one check saw. */
export function compareSources(state: WarehouseState, settings: Settings): Diagnostic[] {
  const spots = sqlBlindSpots(state);
  const listed = state.integrations.knownSince !== undefined;
  const agreements = Object.entries<AnyKind>(KINDS).flatMap(([name, { title, doctor }]) => {
    const hiding = spots.filter((spot) => spot.hides === name);
    return agreement(`AWS and SQL agree on ${title}`, hiding, doctor.describe(state), listed);
  });
  return [
    ...grant(state, spots.length > 0),
    ...agreements,
    ...(spots.length > 0 ? [] : configuredFeeds(state, settings)),
  ];
}

export async function nearLimits(session: SqlSession, state: WarehouseState): Promise<Diagnostic[]> {
  const uses = (await Promise.all(ALL_KINDS.map((kind) => kind.doctor.quotas(session, state)))).flat();
  const name = "Redshift's limits";
  const cure = 'Redshift refuses one more at the limit. Drop what is unused, or plan another warehouse.';
  const warnings = uses
    .filter(([used, limit]) => used >= NEAR_LIMIT * limit)
    .map(
      ([used, limit, what]): Diagnostic => ({ name, verdict: 'warn', detail: `${used} of ${limit} ${what}.`, cure }),
    );
  return warnings.length > 0 ? warnings : [{ name, verdict: 'pass', detail: 'what can be seen is not near any' }];
}
