import { DAY_MS, describeSpan, HOUR_MS, MINUTE_MS } from '../../../shared/core/time.ts';
import { FILE_MISHAPS } from './mishaps-files.ts';
import { loadByHand, MONITOR_MISHAPS } from './mishaps-monitor.ts';
import { WAREHOUSE_MISHAPS } from './mishaps-warehouse.ts';
import type { Story } from './story.ts';

const MISHAPS = { ...FILE_MISHAPS, ...WAREHOUSE_MISHAPS, ...MONITOR_MISHAPS };

export type MishapName = keyof typeof MISHAPS | 'outage' | 'hasty-ack';

export const MISHAP_NAMES = [...Object.keys(MISHAPS), 'outage', 'hasty-ack'] as MishapName[];

/** These go into the draw again: most faults need a missing file or a restore before they can show. */
const COMMON: MishapName[] = [
  'lost-notifications',
  'lost-notifications',
  'restore',
  'restore',
  'new-job',
  'deletion',
  'outage',
];
const OUTAGE_STEPS = 3;

/** Draws what goes wrong in one story, and inflicts it. */
export class Mishaps {
  #story: Story;
  #allowed: MishapName[];
  #draw: MishapName[];
  #wasDown = false;
  #whileDown: () => Promise<unknown>;

  constructor(story: Story, allowed: MishapName[], whileDown: () => Promise<unknown>) {
    this.#story = story;
    this.#allowed = allowed;
    this.#whileDown = whileDown;
    // A story keeps to some of the kinds, so that these meet each other and come again.
    const drawn = [...MISHAP_NAMES, ...COMMON].filter((name) => name !== 'hasty-ack' && allowed.includes(name));
    const some = drawn.filter(() => story.dice.chance(0.35));
    this.#draw = some.length > 1 ? some : drawn;
  }

  async inflictOne(): Promise<void> {
    await this.#inflict(this.#story.dice.pick(this.#draw));
  }

  async #inflict(name: MishapName | undefined): Promise<void> {
    const { dice, feeds, diary, verdict } = this.#story;
    if (name === undefined || name === 'hasty-ack') return;
    if (name === 'outage') return this.#outage();
    const feed = dice.pick(feeds);
    const harm = await MISHAPS[name](this.#story, feed);
    if (harm === undefined) return;
    diary.note('mishap', `${name}${name in FILE_MISHAPS ? ` on ${feed.stem}` : ''}: ${harm}`);
    verdict.count('Mishaps', name);
  }

  /** No event reaches the stack, the schedule's included, while the world goes on. */
  async #outage(): Promise<void> {
    if (this.#wasDown) return;
    this.#wasDown = true;
    const { sandbox, dice, feeds, diary, verdict } = this.#story;
    const spanMs = dice.pick([6 * HOUR_MS, 2 * DAY_MS, 8 * DAY_MS, 10 * DAY_MS]);
    diary.note('mishap', `outage: the monitor is down for ${describeSpan(spanMs)}`);
    verdict.count('Mishaps', 'outage');
    sandbox.onEvent(() => []);
    // Only what goes missing early in a long outage outlasts Redshift's record.
    if (this.#allowed.includes('lost-notifications') && dice.chance(0.5)) await this.#inflict('lost-notifications');
    for (let step = 0; step < OUTAGE_STEPS; step++) {
      if (dice.chance(0.6)) await this.inflictOne();
      await sandbox.advance(20 * MINUTE_MS);
      if (dice.chance(0.5)) loadByHand(this.#story, dice.pick(feeds));
      await sandbox.advance(spanMs / OUTAGE_STEPS - 20 * MINUTE_MS);
      await this.#whileDown();
    }
    sandbox.onEvent();
    diary.note('world', 'the monitor is up again');
  }
}
