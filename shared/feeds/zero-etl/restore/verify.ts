import { replicaSettings } from '../../../config/settings.ts';
import type { ReplicaFacts, TableGroup } from '../../../core/facts.ts';
import type { Subject } from '../../../core/finding.ts';
import { known } from '../../../core/reading.ts';
import { count, nameFirst } from '../../../core/text.ts';
import { DAY_MS, describeSpan, describeTime, type Instant, isoTime, latest } from '../../../core/time.ts';
import type { Dated } from '../../../core/versions.ts';
import { noEvidence, type Result, result } from '../../../restore/result.ts';
import { type Inquiry, outOfSight, snapshotUnknown } from '../../interface/restore-context.ts';
import { refreshByName, refreshFailed } from '../rules/refresh.ts';
import { tableNames, totalOf } from '../state/table-groups.ts';

const NO_LONGER_REPLICATED = ['Deleted', 'ResyncDeleted', 'DroppedSource'];

const listed = (groups: TableGroup[]) => ({ tables: totalOf(groups), firstTables: tableNames(groups) });
const named = (groups: TableGroup[]) => nameFirst(tableNames(groups), totalOf(groups));
const syncedAt = (groups: TableGroup[]) => latest(groups.map((group) => group.newestUpdateAt));

function historyGap({ restore, planned }: Inquiry, subject: Subject, groups: TableGroup[]): Result {
  const from = restore.snapshot?.at;
  const until = !planned && groups.every((group) => group.state === 'Synced') ? syncedAt(groups) : undefined;
  const span = `from ${from ? describeTime(from) : 'the snapshot'} to ${until ? describeTime(until) : 'the end of the resync'}`;
  const tables = count(totalOf(groups), 'history-mode table');
  return result('history-gap', subject, {
    summary: `Row versions ${span} ${planned ? 'would be' : 'are'} missing from ${tables}: ${named(groups)}.`,
    evidence: { ...listed(groups), from: from && isoTime(from), until: until && isoTime(until) },
    nextStep: planned
      ? 'UNLOAD the versions since the snapshot first. A later snapshot shortens the gap, and none avoids it.'
      : 'Redshift cannot fill the gap. Tell those who query the history, and take it from the source if it is needed.',
  });
}

/** Tables resync for other reasons too, and the view shows only the latest state. */
function isLaterResync({ state, oldestUpdateAt = 0 }: TableGroup, dueAt: Instant): boolean {
  return state !== 'Failed' && oldestUpdateAt > dueAt + DAY_MS;
}

function tablesOutstanding(inquiry: Inquiry, subject: Subject, behind: TableGroup[], asOf: Instant): Result {
  const { restore, settings } = inquiry;
  const from = restore.endedAt ?? restore.startedAt;
  const dueAt = from + replicaSettings(settings, subject.name).thresholds.resync;
  if (behind.every((group) => isLaterResync(group, dueAt))) {
    const summary = `A resync that began long after the restore hides whether these had caught up: ${named(behind)}.`;
    return noEvidence(subject, summary, 'Look again when they are Synced.', {
      evidence: listed(behind),
      awaits: 'sight',
    });
  }
  const tables = `${count(totalOf(behind), 'table has', 'tables have')} not been Synced since the restore`;
  if (asOf < dueAt) {
    return result('catching-up', subject, {
      summary: `${tables}: ${named(behind)}.`,
      evidence: { ...listed(behind), failsAt: isoTime(dueAt) },
      nextStep: `Wait: a restore resyncs every table. It fails if that is not done by ${describeTime(dueAt)}.`,
      dueAt,
    });
  }
  const inState = (state: string) => behind.filter((group) => group.state === state);
  const ofStale = refreshByName(subject.name, inState('SyncedBeforeRestore'));
  return result('not-caught-up', subject, {
    summary: `${tables}, ${describeSpan(asOf - from)} ago: ${named(behind)}.`,
    evidence: listed(behind),
    nextStep: 'See their state and reason in SVV_INTEGRATION_TABLE_STATE. Mend the failed ones, then refresh them.',
    commands: [...refreshFailed(subject.name, inState('Failed')), ...(ofStale ? [ofStale] : [])],
    alertsByItself: behind.every((group) => group.state === 'Failed'),
  });
}

/** What the restore means for the tables of a zero-ETL database whose integration is kept. */
export function tableResults(inquiry: Inquiry, subject: Subject, replica: Dated<ReplicaFacts>): Result[] {
  const { restore, memory, planned } = inquiry;
  const reading = planned ? memory.sql?.tables : restore.look?.tables;
  const own = known(reading)?.filter((group) => group.database === replica.name) ?? [];
  const isHidden = own.length === 0 && replica.replicatedTables + replica.failedTables > 0;
  if (reading?.state !== 'seen' || isHidden || replica.lastSeenAt < (memory.sql?.asOf ?? Infinity)) {
    return [outOfSight(inquiry, subject, reading, memory.sql?.tables, memory.replicas.sight)];
  }

  const groups = own.filter((group) => !group.ignored && !NO_LONGER_REPLICATED.includes(group.state));
  const flaggedByTable = own.some((group) => group.historyMode);
  const historic = groups.filter((group) => (flaggedByTable ? group.historyMode : replica.historyMode));
  const gaps = historic.length > 0 ? [historyGap(inquiry, subject, historic)] : [];
  if (planned) {
    if (gaps.length > 0) return gaps;
    if (!restore.snapshot) return [snapshotUnknown(inquiry, subject)];
    const summary = `${count(totalOf(groups), 'table')} would be resynced in full.`;
    const nextStep = 'Expect the tables to be unavailable while they resync.';
    return [result('will-resume', subject, { summary, evidence: { tables: totalOf(groups) }, nextStep })];
  }

  const behind = groups.filter((group) => group.state !== 'Synced');
  if (behind.length > 0) return [...gaps, tablesOutstanding(inquiry, subject, behind, reading.asOf)];
  if (gaps.length > 0) return gaps;
  if (groups.length === 0 || replica.state === 'ErrorState') {
    const summary = groups.length === 0 ? 'The database has no table to go by.' : 'The database is in ErrorState.';
    return [noEvidence(subject, summary, 'See what `check` says of it.', { awaits: 'sight' })];
  }
  const summary = `${count(totalOf(groups), 'table has', 'tables have')} been Synced since the restore began.`;
  const evidence = { tables: totalOf(groups) };
  return [result('caught-up', subject, { summary, evidence, nextStep: 'Nothing.', caughtUpAt: syncedAt(groups) })];
}
