import { commandFor } from '../core/command-line.ts';
import {
  type Assessment,
  clear,
  type Finding,
  firing,
  notApplicable,
  type Subject,
  sameSubject,
  subjectKey,
  unknown,
  withMending,
} from '../core/finding.ts';
import { HISTORY_KEPT_MS } from '../core/limits.ts';
import { seenAt } from '../core/reading.ts';
import type { Status } from '../core/report.ts';
import { count, nameFirst } from '../core/text.ts';
import { DAY_MS, describeSpan, describeTime, earliest, type Instant, isoTime } from '../core/time.ts';
import type { RuleContext } from '../feeds/interface/context.ts';
import type { RestoreAdvice } from '../feeds/interface/feed-kind.ts';
import type { RestoreContext } from '../feeds/interface/restore-context.ts';
import { watchedIntegrations } from '../feeds/interface/watched.ts';
import { ALL_KINDS, type WarehouseState } from '../feeds/kinds.ts';
import { hasAlerted } from '../restore/mute.ts';
import { recoveredAt } from '../restore/progress.ts';
import {
  CALL_DELAY_MS,
  currentRestore,
  describeSource,
  isOver,
  type Restore,
  type RestoreCall,
  type RestoreState,
} from '../restore/restore.ts';
import { isOpenFailure, isPending, type RestoreResult } from '../restore/result.ts';

/** How long a notice stays among the findings. */
const SHOWN_MS = DAY_MS;
const RESULTS_TOLD = 3;

const caller = (call: RestoreCall | undefined) => call?.by?.replace(/^arn:.*?:(assumed-role|user)\//, '') ?? 'Somebody';

function tell(results: RestoreResult[]): string {
  const told = results.slice(0, RESULTS_TOLD).map((each) => `${each.subject.name} (${each.reason}): ${each.summary}`);
  const rest = results.slice(RESULTS_TOLD).map((each) => each.subject.name);
  return [...told, ...(rest.length > 0 ? [`Also ${nameFirst(rest)}.`] : [])].join(' ');
}

function started(context: RuleContext<WarehouseState>, subject: Subject, restore: Restore): Assessment[] {
  const { call, snapshot, startedAt, noticedAt } = restore;
  const ageMs = context.now - noticedAt;
  if (restore.failed || ageMs > SHOWN_MS || (!call && ageMs < CALL_DELAY_MS)) return [];
  const taken = snapshot ? `, taken ${describeTime(snapshot.at)}` : '';
  const watched = [
    watchedIntegrations(context.state, context.operatorActions),
    ...ALL_KINDS.flatMap((kind) => (kind.restore.advise ? [] : kind.watched(context.state, context))),
  ];
  const hasFeeds = watched.some(({ feeds }) => feeds.length > 0);
  return [
    firing('restore-started', subject, {
      since: startedAt,
      summary: `${caller(call)} started a restore from ${describeSource(call?.source)}${taken}.`,
      evidence: { by: call?.by, source: call?.source, snapshotAt: snapshot && isoTime(snapshot.at) },
      nextStep: hasFeeds
        ? 'Keep the files since the snapshot in S3, and load nothing by hand. The verdict follows.'
        : 'Nothing yet. The warehouse has no job or integration to verify.',
    }),
  ];
}

export function restoreUnproven(subject: Subject, results: RestoreResult[], since: Instant): Finding {
  const open = results.filter((each) => each.verdict !== 'pass');
  const evidence = { feeds: results.length, caughtUp: results.length - open.length };
  const summary = `${evidence.caughtUp} of ${count(results.length, 'feed')} caught up, and none has failed. ${tell(open)}`;
  const { nextStep = '', commands } = open[0] ?? {};
  return { code: 'restore-unproven', severity: 'info', subject, since, summary, evidence, nextStep, commands };
}

export function restoresUnseen(
  subject: Subject,
  { cause, cure, since }: NonNullable<RestoreState['trailGap']>,
): Finding {
  const summary = `A restore may go unnoticed, as CloudTrail's event history cannot be read. ${cause}`;
  return { code: 'restores-unseen', severity: 'info', subject, since, summary, evidence: {}, nextStep: cure };
}

function concluded(context: RuleContext<WarehouseState>, subject: Subject, restore: Restore): Assessment[] {
  const { conclusion, results = [], startedAt } = restore;
  // The end of a failure is told as its recovery.
  if (!conclusion || conclusion.verdict === 'fail' || conclusion.afterFailure) return [];
  if (context.now - conclusion.at > SHOWN_MS) return [];
  if (conclusion.verdict === 'unknown') {
    return [firing('restore-unproven', subject, restoreUnproven(subject, results, conclusion.at))];
  }
  const passed = results.filter((each) => each.verdict === 'pass');
  const took = describeSpan((recoveredAt(restore, results) ?? conclusion.at) - startedAt);
  return [
    firing('restore-verified', subject, {
      since: conclusion.at,
      summary: `${count(passed.length, 'feed')} caught up within ${took} of the restore's start. ${tell(passed)}`,
      evidence: { feeds: results.length, caughtUp: passed.length },
      nextStep: '',
    }),
  ];
}

function incomplete(
  context: RuleContext<WarehouseState>,
  subject: Subject,
  restore: Restore,
  concerns: (result: RestoreResult) => boolean,
) {
  if (!restore.results) return unknown('restore-incomplete', subject, 'The restore has no verdict yet.');
  const failures = restore.results.filter((each) => isOpenFailure(each) && concerns(each));
  const [first] = failures;
  const unmended = restore.results.find((each) => each.unmended && concerns(each));
  if (!first && unmended) return unknown('restore-incomplete', subject, tell([unmended]));
  if (!first) {
    const caughtUpAt = recoveredAt(restore, restore.results.filter(concerns));
    return withMending(clear('restore-incomplete', subject, seenAt(context.state.answeredAt)), { cures: [caughtUpAt] });
  }
  return firing('restore-incomplete', subject, {
    severity: failures.every((each) => hasAlerted(each, restore)) ? 'warning' : 'critical',
    since: earliest(failures.map((each) => each.foundAt)) ?? context.now,
    summary: `The restore of ${describeTime(restore.startedAt)} has left ingestion incomplete. ${tell(failures)}`,
    evidence: { failures: failures.map((each) => ({ subject: each.subject.name, reason: each.reason })) },
    nextStep: context.stage ? `${first.nextStep} To accept it as it is, \`ack\` the warehouse.` : first.nextStep,
    commands: [...(first.commands ?? []), commandFor(context, 'restore verify')],
  });
}

function failed(context: RuleContext<WarehouseState>, subject: Subject, last: Restore): Assessment {
  if (!last.failed || last.acknowledged) return clear('restore-failed', subject, context.state.statusRead);
  return firing('restore-failed', subject, {
    since: last.endedAt ?? last.startedAt,
    summary: `AWS reports that the restore from ${describeSource(last.call?.source)} has failed.`,
    evidence: {},
    nextStep: `See the warehouse's events in the console. Then restore again${context.stage ? ', or `ack` the warehouse' : ''}.`,
    commands: context.stage
      ? [commandFor(context, 'ack', subject.name, { kind: 'warehouse', why: 'not restoring again' })]
      : [],
  });
}

export function restoreAdvice(context: RestoreContext<WarehouseState>): RestoreAdvice[] {
  return ALL_KINDS.flatMap((kind) => kind.restore.advise?.(context) ?? []);
}

function advised(context: RuleContext<WarehouseState>, subject: Subject, restore: Restore): Assessment[] {
  // Until SQL has answered since the restore, the list may lack the last loads before it.
  const isRead = isOver(restore) && (context.state.answeredAt ?? 0) > restore.startedAt;
  if (!isRead || context.now - restore.startedAt > HISTORY_KEPT_MS) return [];
  return restoreAdvice({ ...context, restore }).map((text) =>
    firing('loads-undone', subject, { ...text, since: restore.startedAt }),
  );
}

function notes({ state, now }: RuleContext<WarehouseState>, subject: Subject): Assessment[] {
  const { tableRestore: call, trailGap } = state;
  const found: Assessment[] = [];
  if (call && now - call.at < SHOWN_MS) {
    const summary = `${caller(call)} restored a table from ${describeSource(call.source)}, as ${call.table}.`;
    const nextStep = 'Nothing: a table restore leaves ingestion alone.';
    found.push(firing('table-restored', subject, { since: call.at, summary, evidence: {}, nextStep }));
  }
  if (trailGap) found.push(firing('restores-unseen', subject, restoresUnseen(subject, trailGap)));
  return found;
}

/** What there is to say of the warehouse's restores. With `onlyFeeds`, other feeds' failures are left out. */
export function assessRestores(
  context: RuleContext<WarehouseState>,
  subject: Subject,
  onlyFeeds?: Subject[],
): Assessment[] {
  const [last, current] = [context.state.restores?.at(-1), currentRestore(context.state)];
  const wanted = onlyFeeds && new Set(onlyFeeds.map(subjectKey));
  const concerns = (each: RestoreResult) => wanted?.has(subjectKey(each.subject)) ?? true;
  return [
    ...notes(context, subject),
    ...(last ? [failed(context, subject, last)] : []),
    ...(last && !current
      ? [notApplicable('restore-incomplete', subject, 'The restore failed, so it undid nothing.')]
      : []),
    ...(current ? [...started(context, subject, current), ...concluded(context, subject, current)] : []),
    ...(current ? advised(context, subject, current) : []),
    ...(current ? [incomplete(context, subject, current, concerns)] : []),
  ];
}

/** A feed is not healthy while a restore owes it data. */
export function statusAfterRestore(state: WarehouseState, feed: Subject): Status {
  const restore = currentRestore(state);
  if (restore && !restore.results) return 'unknown';
  const own = restore?.results?.filter((each) => sameSubject(each.subject, feed)) ?? [];
  if (own.some(isOpenFailure)) return 'unhealthy';
  return own.some(isPending) ? 'unknown' : 'healthy';
}
