import type { TableSettings } from '../../../config/settings.ts';
import type { Subject } from '../../../core/finding.ts';
import type { ReadStatus } from '../../../core/reading.ts';
import { count } from '../../../core/text.ts';
import type { Instant } from '../../../core/time.ts';
import type { KnownTable, TablesContext } from '../state/state.ts';
/** One table, with all that its rules go by. */
export interface Asked {
  context: TablesContext;
  table: KnownTable;
  subject: Subject;
  settings: TableSettings;
  readAt: Instant;
  read: ReadStatus | undefined;
  acceptedThrough: Instant;
}

export const inRows = (rows: number): string => count(rows, 'row');
export const orAccept = ({ context }: Asked, what: string): string =>
  context.stage ? ` ${what}, \`ack\` the table.` : '';
