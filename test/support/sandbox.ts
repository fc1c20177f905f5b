import { onTestFinished } from 'vitest';
import { Sandbox, type SandboxOptions } from '../../sandbox/sandbox.ts';

/** A sandbox that is closed when the running test ends. */
export async function startSandbox(options?: SandboxOptions): Promise<Sandbox> {
  const sandbox = await Sandbox.start(options);
  onTestFinished(() => sandbox.close());
  return sandbox;
}
