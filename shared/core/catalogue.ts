// Every finding, with all that the rest of the product needs to know of it: what mutes it, what ends it, how it is told.
import type { SubjectKind } from './subject-kinds.ts';
import { MINUTE_MS } from './time.ts';

export type Severity = 'critical' | 'warning' | 'info';

/**
 * A restore's verdict pages in place of the findings that it explains. Until there is a verdict, all that have one of
 * these are muted. `slow` then stays muted while the feed catches up, and `slow` and `broken` while its integration is lost.
 */
type RestoreSymptom = 'slow' | 'broken' | 'until-verdict';

interface Entry<Code> {
  /** The default. A rule or the configuration may set another. */
  severity: Severity;
  title: string;
  /** A notice is told once and has no ending. Other `info` findings are shown but never sent. */
  notice?: true;
  /** How long it must last before it is an incident. */
  holdMs?: number;
  /** `ingest-watch ack` can end it. */
  acknowledgeable?: true;

  /** The findings of the same subject that it explains. */
  mutes?: Code[];
  /** Of an integration's finding: those of its feeds that it explains. */
  mutesOfFeeds?: Code[] | 'all';
  /** It explains everything else in the warehouse. */
  mutesWarehouse?: true;
  /** Of an integration's finding: a feed's finding that is told in its place, where that accounts for it. */
  toldThrough?: Code;
  /** Those that it is often a later stage of. With no cause of its own, it does not page again while one of them is paging. */
  follows?: Code[];
  /** It is about some of a feed's tables. A cause that stops the whole feed mutes it, but is a failure of its own. */
  isPartial?: true;
  restoreSymptom?: RestoreSymptom;
  /** A feed that a restore took back to an earlier definition shows it. */
  isSymptomOfRevert?: true;
  /** The feed loads nothing until somebody makes it again, so a later restore has nothing to page for. */
  stopsFeed?: true;

  /** It is dated from when it was noticed, since no record shows when it began. */
  beginsUnseen?: true;
  /** No free signal shows its end, so looks go on while it is open. */
  endedBySql?: true;
  /** A load may mend it, or show that it is mended, so a load that no delivery explains is worth a look. */
  mendedByLoad?: true;
  /** When it is told again as worse: on any growth in its files or tables, or when they have doubled. */
  retoldOn?: 'growth' | 'doubling';
  /** The warehouse's CloudWatch metric that counts it: by finding, or by the files or tables in each. */
  metric?: { name: string; of: SubjectKind; counts: 'findings' | 'members' };
}

/** Lets an entry name the others by their codes. */
function catalogue<Code extends string>(entries: Record<Code, Entry<NoInfer<Code>>>): Record<Code, Entry<Code>> {
  return entries;
}

const OF_FILES = { acknowledgeable: true, endedBySql: true, mendedByLoad: true } as const;

export const CATALOGUE = catalogue({
  'load-failed': {
    severity: 'critical',
    title: 'Load failed',
    ...OF_FILES,
    retoldOn: 'doubling',
    metric: { name: 'LoadErrors', of: 'copy-job', counts: 'members' },
  },
  'job-stalled': {
    severity: 'critical',
    title: 'Job stalled',
    follows: ['job-missing'],
    ...OF_FILES,
    restoreSymptom: 'slow',
    isSymptomOfRevert: true,
    metric: { name: 'StalledJobs', of: 'copy-job', counts: 'findings' },
  },
  'file-lost': {
    severity: 'critical',
    title: 'File lost',
    follows: ['job-stalled', 'load-failed', 'job-orphaned', 'job-missing'],
    ...OF_FILES,
    restoreSymptom: 'until-verdict',
    retoldOn: 'doubling',
  },
  'file-overwritten': { severity: 'warning', title: 'File overwritten', ...OF_FILES },
  'files-unverified': {
    severity: 'warning',
    title: 'Files unverified',
    acknowledgeable: true,
    restoreSymptom: 'until-verdict',
  },
  'copy-failed': {
    severity: 'critical',
    title: 'COPY failed',
    acknowledgeable: true,
    endedBySql: true,
    mutes: ['source-silent'],
    restoreSymptom: 'until-verdict',
  },
  'copy-not-retried': { severity: 'info', title: 'COPY not retried' },
  'rows-skipped': { severity: 'warning', title: 'Rows skipped', acknowledgeable: true },
  'file-reloaded': { severity: 'info', title: 'File loaded twice', notice: true },
  'source-silent': { severity: 'critical', title: 'Source silent', acknowledgeable: true },
  'volume-drop': { severity: 'critical', title: 'Volume drop', acknowledgeable: true },
  'job-paused': {
    severity: 'warning',
    title: 'Job paused',
    mendedByLoad: true,
    acknowledgeable: true,
    mutes: ['job-stalled', 'source-silent'],
    restoreSymptom: 'broken',
    isSymptomOfRevert: true,
    endedBySql: true,
  },
  'job-orphaned': {
    severity: 'critical',
    title: 'Job orphaned',
    beginsUnseen: true,
    mendedByLoad: true,
    mutes: ['job-stalled', 'source-silent', 'job-paused'],
    restoreSymptom: 'broken',
    stopsFeed: true,
    endedBySql: true,
  },
  'job-missing': {
    severity: 'critical',
    title: 'Job missing',
    beginsUnseen: true,
    mendedByLoad: true,
    follows: ['job-stalled', 'job-orphaned', 'source-silent'],
    restoreSymptom: 'broken',
    isSymptomOfRevert: true,
    stopsFeed: true,
    endedBySql: true,
  },
  'integration-missing': {
    severity: 'critical',
    title: 'Integration missing',
    follows: ['integration-failed', 'integration-needs-attention'],
    mutesOfFeeds: 'all',
    restoreSymptom: 'broken',
  },
  'integration-needs-attention': {
    severity: 'critical',
    title: 'Integration needs attention',
    mutes: ['integration-stuck'],
    // An S3 integration that needs attention takes its channel down with it.
    mutesOfFeeds: ['job-orphaned'],
    toldThrough: 'table-failed',
    restoreSymptom: 'broken',
    metric: { name: 'IntegrationsNeedingAttention', of: 'integration', counts: 'findings' },
  },
  'integration-failed': {
    severity: 'critical',
    title: 'Integration failed',
    follows: ['integration-needs-attention'],
    mutes: ['integration-stuck'],
    mutesOfFeeds: 'all',
    restoreSymptom: 'broken',
  },
  'integration-stuck': { severity: 'warning', title: 'Integration stuck', restoreSymptom: 'slow' },
  'replication-error': {
    severity: 'critical',
    title: 'Replication error',
    follows: ['integration-needs-attention'],
    mutes: ['replication-lag', 'table-failed', 'table-resync-stuck', 'table-resyncing'],
    restoreSymptom: 'broken',
    endedBySql: true,
  },
  'replication-lag': { severity: 'warning', title: 'Replication lagging', restoreSymptom: 'slow' },
  'table-failed': {
    severity: 'critical',
    title: 'Tables failed',
    isPartial: true,
    endedBySql: true,
    retoldOn: 'growth',
    metric: { name: 'FailedTables', of: 'zero-etl', counts: 'members' },
  },
  'table-resync-stuck': {
    severity: 'warning',
    title: 'Table resync stuck',
    isPartial: true,
    mutes: ['table-resyncing'],
    restoreSymptom: 'slow',
    endedBySql: true,
  },
  'table-resyncing': { severity: 'info', title: 'Tables resyncing' },
  'warehouse-unavailable': {
    severity: 'critical',
    title: 'Warehouse unavailable',
    mutesWarehouse: true,
    restoreSymptom: 'until-verdict',
  },
  'restore-started': { severity: 'info', title: 'Restore started', notice: true },
  'restore-verified': { severity: 'info', title: 'Restore verified', notice: true },
  'restore-unproven': { severity: 'info', title: 'Restore not proven', notice: true },
  'restore-incomplete': { severity: 'critical', title: 'Not recovered from restore', acknowledgeable: true },
  'restore-failed': { severity: 'critical', title: 'Restore failed', acknowledgeable: true },
  'loads-undone': { severity: 'info', title: 'Loads undone by a restore', notice: true },
  'table-restored': { severity: 'info', title: 'Table restored', notice: true },
  'restores-unseen': { severity: 'info', title: 'Cannot look for restores', notice: true },
  'state-rebuilt': { severity: 'info', title: 'Stored state rebuilt', notice: true },
  'state-lost': { severity: 'critical', title: 'Problem of unknown state', acknowledgeable: true },
  // One throttled call is not worth a message. The status reads `unknown` from the first check all the same.
  'cannot-see': { severity: 'warning', title: 'Cannot see', holdMs: 9 * MINUTE_MS, restoreSymptom: 'until-verdict' },
  'partly-checked': { severity: 'info', title: 'Partly checked' },
});

/** Each code is also the anchor of its section in docs/runbook.md. */
export type Code = keyof typeof CATALOGUE;

export const CODES = Object.keys(CATALOGUE) as Code[];

export const SEVERITY_RANK: Record<Severity, number> = { info: 0, warning: 1, critical: 2 };
