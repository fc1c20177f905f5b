import { MINUTE_MS } from './time.ts';

export type Severity = 'critical' | 'warning' | 'info';

interface Entry {
  /** The default. A rule or the configuration may set another. */
  severity: Severity;
  title: string;
  /** A notice is told once and has no ending. Other `info` findings are shown but never sent. */
  notice?: true;
  /** How long it must last before it is an incident. */
  holdMs?: number;
  /** `ingest-watch ack` can end it. */
  acknowledgeable?: true;
}

const entries = {
  'load-failed': { severity: 'critical', title: 'Load failed', acknowledgeable: true },
  'job-stalled': { severity: 'critical', title: 'Job stalled', acknowledgeable: true },
  'file-lost': { severity: 'critical', title: 'File lost', acknowledgeable: true },
  'file-overwritten': { severity: 'warning', title: 'File overwritten', acknowledgeable: true },
  'files-unverified': { severity: 'warning', title: 'Files unverified', acknowledgeable: true },
  'rows-skipped': { severity: 'warning', title: 'Rows skipped', acknowledgeable: true },
  'file-reloaded': { severity: 'info', title: 'File loaded twice', notice: true },
  'source-silent': { severity: 'critical', title: 'Source silent' },
  'job-paused': { severity: 'warning', title: 'Job paused', acknowledgeable: true },
  'job-orphaned': { severity: 'critical', title: 'Job orphaned' },
  'job-missing': { severity: 'critical', title: 'Job missing' },
  'integration-missing': { severity: 'critical', title: 'Integration missing' },
  'integration-needs-attention': { severity: 'critical', title: 'Integration needs attention' },
  'integration-failed': { severity: 'critical', title: 'Integration failed' },
  'integration-stuck': { severity: 'warning', title: 'Integration stuck' },
  'replication-error': { severity: 'critical', title: 'Replication error' },
  'replication-lag': { severity: 'warning', title: 'Replication lagging' },
  'table-failed': { severity: 'critical', title: 'Tables failed' },
  'table-resync-stuck': { severity: 'warning', title: 'Table resync stuck' },
  'warehouse-unavailable': { severity: 'critical', title: 'Warehouse unavailable' },
  'restore-started': { severity: 'info', title: 'Restore started', notice: true },
  'restore-verified': { severity: 'info', title: 'Restore verified', notice: true },
  'restore-unproven': { severity: 'info', title: 'Restore not proven', notice: true },
  'restore-incomplete': { severity: 'critical', title: 'Not recovered from restore', acknowledgeable: true },
  'restore-failed': { severity: 'critical', title: 'Restore failed', acknowledgeable: true },
  'table-restored': { severity: 'info', title: 'Table restored', notice: true },
  'restores-unseen': { severity: 'info', title: 'Cannot look for restores', notice: true },
  'state-rebuilt': { severity: 'info', title: 'Stored state rebuilt', notice: true },
  'state-lost': { severity: 'critical', title: 'Problem of unknown state', acknowledgeable: true },
  // One throttled call is not worth a message. The status reads `unknown` from the first check all the same.
  'cannot-see': { severity: 'warning', title: 'Cannot see', holdMs: 9 * MINUTE_MS },
  'partly-checked': { severity: 'info', title: 'Partly checked' },
} satisfies Record<string, Entry>;

/** Each code is also the anchor of its section in docs/runbook.md. */
export type Code = keyof typeof entries;

export const CATALOGUE: Record<Code, Entry> = entries;
export const CODES = Object.keys(entries) as Code[];
export const SEVERITY_RANK: Record<Severity, number> = { info: 0, warning: 1, critical: 2 };
