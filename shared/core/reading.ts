import type { Instant } from './time.ts';

export interface ReadFailure {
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

export type Blind = { state: 'blind' } & ReadFailure;

/** Possibly remembered from an earlier check: measure ages against `asOf`. With a `gap`, absence proves nothing. */
export type Seen = { state: 'seen'; asOf: Instant; gap?: ReadFailure };

/** Whether a source of facts could be read. */
export type ReadStatus = Seen | Blind;

/** What a source of facts said, or why it said nothing. */
export type Reading<Value> = (Seen & { value: Value }) | Blind;

export function seen<Value>(value: Value, asOf: Instant, gap?: ReadFailure): Reading<Value> {
  return { state: 'seen', value, asOf, ...(gap && { gap }) };
}

export function blind(readFailure: ReadFailure): Blind {
  return { ...readFailure, state: 'blind' };
}

export function known<Value>(reading: Reading<Value> | undefined): Value | undefined {
  return reading?.state === 'seen' ? reading.value : undefined;
}

export function readStatusOf(reading: ReadStatus): ReadStatus {
  return reading.state === 'blind' ? reading : { state: 'seen', asOf: reading.asOf, gap: reading.gap };
}

export function readFailureOf(lastRead: ReadStatus | undefined): ReadFailure | undefined {
  return lastRead?.state === 'blind' ? lastRead : lastRead?.gap;
}

export function isWhole(lastRead: ReadStatus | undefined): lastRead is Seen {
  return lastRead?.state === 'seen' && !lastRead.gap;
}

/** A whole reading at that time. Nothing if there has been none. */
export function seenAt(asOf: Instant | undefined): Seen | undefined {
  return asOf === undefined ? undefined : { state: 'seen', asOf };
}
