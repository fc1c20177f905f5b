import type { SlackFailure } from '../slack/post.ts';
import type { Instant } from '../time.ts';
import type { Key, Table } from './table.ts';

const PARTITION = 'outages';

/** A destination that is not taking messages. The notifier writes it, and removes it when one gets through. */
export interface Outage extends SlackFailure {
  since: Instant;
}

export function outageKey(destination: string): Key {
  return [PARTITION, destination];
}

/** By destination. */
export function readOutages(table: Table): Promise<Map<string, Outage>> {
  return table.list(PARTITION) as Promise<Map<string, Outage>>;
}
