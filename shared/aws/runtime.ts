import type { Config } from '../config/schema.ts';
import type { Limits } from '../core/limits.ts';
import type { Instant } from '../core/time.ts';
import type { Place } from '../core/warehouse.ts';

export interface AwsClient {
  destroy(): void;
}

// biome-ignore lint/suspicious/noExplicitAny: each SDK client has a configuration type of its own
export type ClientClass<Client extends AwsClient> = new (options: any) => Client;

export type Logger = Record<'info' | 'warn' | 'error', (message: string, details: Record<string, unknown>) => void>;

/** All that the product takes from its surroundings. Lambda, the CLI and the sandbox each supply one. */
export interface Runtime {
  now(): Instant;
  sleep(durationMs: number): Promise<void>;
  /** A timer for a deadline, which nothing waits for. */
  after(durationMs: number, action: () => void): { cancel(): void };
  fetch: typeof fetch;
  config: Config;
  /** The account and Region of the stack, or of the caller. */
  home: { account: string; region: string; partition: string };
  /** The variables that the template gives a function. */
  env: Record<string, string | undefined>;
  log: Logger;
  /** Smaller ones let a simulation pass every limit with few files. */
  limits?: Partial<Limits>;
  /** Takes the class, so that a bundle holds only the clients that its function uses. The default place is home. */
  client<Client extends AwsClient>(Class: ClientClass<Client>, place?: Place): Client;
}

export function variable(env: Runtime['env'], name: string): string {
  const value = env[name];
  if (value === undefined) throw new Error(`The template gives this function no ${name}.`);
  return value;
}

/** The stage that a Lambda function belongs to. */
export function stageOf(runtime: Runtime): string {
  return variable(runtime.env, 'STAGE');
}
