import type { Region } from '../model/world.ts';
import type { Session } from './iam.ts';

/** What an operation knows of the request, besides its input. */
export interface Call {
  /** In the caller's account. */
  region: Region;
  session: Session;
  now(): number;
  /** Throws unless the caller may do this to the resource. The action defaults to the operation's own. */
  authorize(resource: string, options?: { action?: string; context?: Record<string, string | string[]> }): void;
}

/** An AWS service, in terms of the SDK's own inputs and outputs. It knows nothing of the wire. */
export interface Service {
  /** Its prefix in IAM actions. */
  name: string;
  /** Calls a second, for each account and Region. */
  rates?: Record<string, number>;
  /** Its names for these two errors, where they are not the usual ones. */
  throttled?: string;
  denied?: string;
  operations: Record<string, (input: never, call: Call) => object | Promise<object>>;
}

/** Shaped as the SDK's exceptions are, which is all that `instanceof` asks of them. */
export class AwsError extends Error {
  readonly $fault: 'client' | 'server';
  readonly $metadata: { httpStatusCode: number };

  constructor(name: string, message: string, httpStatusCode = 400) {
    super(message);
    this.name = name;
    this.$fault = httpStatusCode < 500 ? 'client' : 'server';
    this.$metadata = { httpStatusCode };
  }
}

export function fail(name: string, message: string, httpStatusCode?: number): never {
  throw new AwsError(name, message, httpStatusCode);
}

/** For what the real service has and this one lacks. It fails the test or the demo, not just the call. */
export function unsupported(what: string): never {
  throw new Error(`The sandbox does not support ${what}.`);
}

export function onlyKeys(value: object, keys: string[], what: string): void {
  for (const [key, given] of Object.entries(value)) {
    if (given !== undefined && !keys.includes(key)) unsupported(`${key} in ${what}`);
  }
}

export interface PageSize {
  min: number;
  max: number;
  /** The error for a size out of range, or a token that this service never gave. */
  error: string;
}

export function paginate<Item>(
  items: Item[],
  token: string | undefined,
  requested: number | undefined,
  { min, max, error }: PageSize,
): { page: Item[]; next?: string } {
  const size = requested ?? max;
  if (size < min || size > max) fail(error, `The page size must be from ${min} to ${max}.`);
  if (token !== undefined && !/^from-\d+$/.test(token)) fail(error, 'The pagination token is not valid.');
  const start = Number(token?.slice('from-'.length) ?? 0);
  return {
    page: items.slice(start, start + size),
    next: start + size < items.length ? `from-${start + size}` : undefined,
  };
}
