import type { Instant } from './time.ts';

export interface Blindness {
  cause: string;
  cure: string;
  commands?: string[];
  /** A timeout or an outage, which another try may get past, rather than a refusal. */
  transient?: true;
  /** The warehouse's whole account is out of reach, so no other call is worth making. */
  unreachable?: true;
  /** The view that the database user may not read. */
  refusedView?: string;
  noSuchDatabase?: true;
}

export type Blind = { state: 'blind' } & Blindness;

/** Possibly remembered from an earlier check: measure ages against `asOf`. With a `gap`, absence proves nothing. */
export type Seen = { state: 'seen'; asOf: Instant; gap?: Blindness };

/** Whether a source of facts could be read. */
export type Sight = Seen | Blind;

/** What a source of facts said, or why it said nothing. */
export type Reading<Value> = (Seen & { value: Value }) | Blind;

export function seen<Value>(value: Value, asOf: Instant, gap?: Blindness): Reading<Value> {
  return { state: 'seen', value, asOf, ...(gap && { gap }) };
}

export function blind(blindness: Blindness): Blind {
  return { ...blindness, state: 'blind' };
}

export function known<Value>(reading: Reading<Value> | undefined): Value | undefined {
  return reading?.state === 'seen' ? reading.value : undefined;
}

export function sightOf(reading: Sight): Sight {
  return reading.state === 'blind' ? reading : { state: 'seen', asOf: reading.asOf, gap: reading.gap };
}

export function blindnessOf(sight: Sight | undefined): Blindness | undefined {
  return sight?.state === 'blind' ? sight : sight?.gap;
}

export function isWhole(sight: Sight | undefined): sight is Seen {
  return sight?.state === 'seen' && !sight.gap;
}

/** A whole reading at that time. Nothing if there has been none. */
export function seenAt(asOf: Instant | undefined): Seen | undefined {
  return asOf === undefined ? undefined : { state: 'seen', asOf };
}
