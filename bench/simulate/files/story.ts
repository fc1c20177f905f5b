import type { Deployment } from '../../../sandbox/deploy.ts';
import type { Instant } from '../../../shared/core/time.ts';
import type { Exemptions } from './exemptions.ts';
import type { Truth } from './truth.ts';
import type { Witness } from './witness.ts';
import type { World } from './world.ts';

/** A world with its monitor deployed, and all that is known of both. */
export interface Story extends World {
  stack: Deployment;
  truth: Truth;
  witness: Witness;
  exemptions: Exemptions;
  /** The keys that a person is about to load. Their colleagues leave these alone. */
  reserved: Set<string>;
  /** When the last of the mishaps that end by themselves does so. */
  quietFrom: Instant;
}

/** Ends a mishap after a while, and has the story wait for that. */
export function later(story: Story, delayMs: number, action: () => void): void {
  story.quietFrom = Math.max(story.quietFrom, story.sandbox.now() + delayMs);
  story.sandbox.clock.after(delayMs, action);
}
