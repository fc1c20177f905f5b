// What every command is given. This folder finds the warehouse and the stack, and takes the looks that commands share.
import type { Runtime } from '../../shared/aws/runtime.ts';
import type { Config } from '../../shared/config/schema.ts';
import type { Terminal } from './terminal.ts';

export const EXIT = { healthy: 0, pass: 0, unhealthy: 1, fail: 1, usage: 2, unknown: 3 } as const;

export interface CallerRuntime extends Runtime {
  /** The ARN of whoever runs the command. */
  caller: string;
  /** Their account, only where it is not `home`, the stack's. */
  visitingFrom?: string;
}

/** What the command line takes from its surroundings: the real ones, or a sandbox's. */
export interface Surroundings {
  terminal: Terminal;
  /** `region` overrides the SDK's setting. */
  connect(config: Config, region?: string): Promise<CallerRuntime>;
}

export interface Context extends Surroundings {
  exitCode: number;
}
