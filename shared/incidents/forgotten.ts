import { CATALOGUE } from '../core/catalogue.ts';
import { type Assessment, extentOf, type Finding, firing, type Subject } from '../core/finding.ts';
import { nameFirst } from '../core/text.ts';
import type { Instant } from '../core/time.ts';
import type { WarehouseState } from '../feeds/kinds.ts';
import { EMPTY_LOG, type Incident, type IncidentLog, isOpen, questionKey } from './incident.ts';

/** The least that must be known of an incident to keep it open. */
export interface OpenProblem
  extends Pick<Finding, 'code' | 'subject' | 'severity' | 'since'>,
    Pick<Incident, 'integration' | 'alarm' | 'pageHold'> {
  extent: number;
}

/** Stored state that was found missing or damaged. */
export interface Loss {
  at: Instant;
  /** In words, such as "the silence of copy-job:dev/orders_in". */
  what: string[];
  /** What was open then, as far as the head or the alarms tell. */
  open?: OpenProblem[];
  /** Whether ledgers went, and with them the proof of what is wrong with files. */
  ledgers?: boolean;
}

/** Critical ones first. Blindness and suspicions are left out, since they rest on nothing that is remembered. */
export function openProblems(incidents: Incident[]): OpenProblem[] {
  return incidents
    .filter((each) => isOpen(each) && !each.suspected && each.finding.code !== 'cannot-see')
    .map(({ finding, integration, alarm, pageHold, forgotten }) => {
      const { code, subject, severity, since } = finding;
      return {
        code,
        subject,
        severity,
        since,
        integration,
        alarm,
        pageHold,
        extent: forgotten?.extent ?? extentOf(finding),
      };
    })
    .sort((a, b) => Number(b.severity === 'critical') - Number(a.severity === 'critical'));
}

/** Adds to what a state is known to have lost. */
export function withLoss<State extends { state: WarehouseState; loss?: Loss }>(
  watchState: State,
  now: Instant,
  { what, open, ledgers }: Pick<Loss, 'open' | 'ledgers'> & { what: string },
): State {
  const before = watchState.loss;
  const loss: Loss = {
    at: before?.at ?? now,
    what: [...new Set([...(before?.what ?? []), what])],
    open: open ?? before?.open,
    ledgers: ledgers || before?.ledgers,
  };
  return { ...watchState, loss, state: ledgers ? { ...watchState.state, lostAt: now } : watchState.state };
}

export function lossNotice({ at, what }: Loss, warehouse: Subject): Assessment {
  return firing('state-rebuilt', warehouse, {
    since: at,
    summary: `Some of the monitor's stored state was missing or damaged: ${nameFirst(what)}. It goes on from what is left.`,
    evidence: { lost: what },
    nextStep:
      'Find out what changed its DynamoDB table. If an `ack`, `silence` or `retire` is gone from `status`, repeat it.',
  });
}

function reopen(
  { extent, integration, alarm, pageHold, ...problem }: OpenProblem,
  at: Instant,
  sequence: number,
): Incident {
  const what = alarm ? 'A critical problem' : 'This';
  return {
    finding: {
      ...problem,
      summary: `${what} was open when the monitor lost its stored state, and it has not been found again.`,
      evidence: {},
      nextStep: `Read the earlier alerts about it, and make sure that it is mended. Then \`ack\` ${problem.subject.name}.`,
    },
    integration,
    alarm,
    pageHold,
    forgotten: { at, extent },
    openedAt: at,
    lastFiringAt: at,
    lastCriticalAt: problem.severity === 'critical' ? at : undefined,
    latest: 'unknown',
    returns: 0,
    suspected: false,
    news: { kind: 'opened', sequence, at, extent },
    audience: {},
  };
}

/** The log for a check to go on from. After a loss, all that was open is open still. */
export function logToContinue({ lastResult, loss }: { lastResult?: { log: IncidentLog }; loss?: Loss }): IncidentLog {
  const log = lastResult?.log ?? EMPTY_LOG;
  if (!loss) return log;
  const { at, open = [], ledgers } = loss;
  // Receipts outlive a log. Checks are fewer than milliseconds, so no receipt can be as high as the time.
  const sequence = Math.max(log.sequence, at);
  const kept = log.incidents.map((each): Incident => {
    const restsOnLedgers = isOpen(each) && !each.suspected && CATALOGUE[each.finding.code].acknowledgeable;
    return ledgers && restsOnLedgers
      ? { ...each, forgotten: each.forgotten ?? { at, extent: extentOf(each.finding) } }
      : each;
  });
  const identity = (problem: Pick<Finding, 'code' | 'subject'>, alarm = '') => `${questionKey(problem)} ${alarm}`;
  const known = new Set(kept.filter(isOpen).map(({ finding, alarm }) => identity(finding, alarm)));
  const missing = open.filter((each) => !known.has(identity(each, each.alarm)));
  return { ...log, sequence, incidents: [...kept, ...missing.map((each) => reopen(each, at, sequence))] };
}
