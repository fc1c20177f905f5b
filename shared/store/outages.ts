import type { SlackFailure } from '../alerts/slack/post.ts';
import type { Instant } from '../core/time.ts';
import { fits } from './shape.ts';
import type { Key, Table } from './table.ts';

const PARTITION = 'outages';

/** A destination that is not taking messages. The notifier writes it, and removes it when one gets through. */
export interface Outage extends SlackFailure {
  since: Instant;
}

export function outageKey(destination: string): Key {
  return [PARTITION, destination];
}

/** One that is damaged is left out. If it lasts, the next try writes it again. */
export function outageIn(document: unknown): Outage | undefined {
  return fits(document, { since: 'number', notBefore: 'number', cause: 'string' }) ? (document as Outage) : undefined;
}

/** By destination. */
export async function readOutages(table: Table): Promise<Map<string, Outage>> {
  const whole = [...(await table.list(PARTITION))].filter(([, document]) => outageIn(document));
  return new Map(whole as [string, Outage][]);
}
