import type { Sandbox } from '../sandbox.ts';

/** What a chapter is played with. */
export interface Scene {
  sandbox: Sandbox;
  /** Lets time pass until then, showing all that the monitor says, and then tells what happens next. */
  at(time: string, narration: string): Promise<void>;
}

export interface Chapter {
  title: string;
  /** Each chapter has a sandbox of its own, which starts at this time. */
  start: string;
  /** A time of day. */
  end: string;
  play(scene: Scene): Promise<void>;
}
