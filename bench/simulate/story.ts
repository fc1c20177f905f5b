import { MINUTE_MS, SECOND_MS } from '../../shared/core/time.ts';
import type { Chaos, Span } from './chaos.ts';
import type { Dice } from './dice.ts';
import { JOB_FAULTS, REPLICA_FAULTS } from './faults.ts';
import { WAREHOUSE_FAULTS } from './sight.ts';
import type { Fault, Harm, Target } from './truth.ts';
import type { JobFeed, World } from './world.ts';

const ROWS_PER_FILE = 100;
const SEEDED_FILES = 2;
const POLL_MS = 5 * SECOND_MS;

type Kinds = [kind: string, begin: () => Harm | undefined][];

function kindsFor<Args extends unknown[]>(table: Record<string, (...args: Args) => Harm | undefined>, ...args: Args) {
  return Object.entries(table).map(([kind, begin]): Kinds[number] => [kind, () => begin(...args)]);
}

/** Gives a test of whether the table has every file that has been delivered up to now. */
function caughtUp({ job, delivered }: JobFeed): () => boolean {
  const rows = (SEEDED_FILES + delivered.length) * ROWS_PER_FILE;
  return () => job.rows >= rows;
}

/** Gives each feed, and the warehouse, one fault after another while the storm lasts. Some are still there after it. */
export class Story {
  readonly faults: Fault[] = [];
  #world: World;
  #dice: Dice;
  #storm: Span;

  constructor(world: World, dice: Dice, storm: Span, chaos: Chaos) {
    this.#world = world;
    this.#dice = dice;
    this.#storm = storm;
    for (const feed of world.jobs) this.#planNext(feed, kindsFor(JOB_FAULTS, feed));
    for (const feed of world.replicas) this.#planNext(feed, kindsFor(REPLICA_FAULTS, feed));
    if (dice.chance(0.7)) this.#planNext(world.whole, kindsFor(WAREHOUSE_FAULTS, world, chaos));
  }

  get lasting(): Fault[] {
    return this.faults.filter((fault) => fault.until === undefined);
  }

  /** The fault of a job is over when its table has caught up, and not before. */
  mend(fault: Fault, then?: () => void): void {
    const { sandbox, jobs } = this.#world;
    const feed = jobs.find((each) => each === fault.target);
    const waitsForRows = feed && ['job-stalled', 'job-paused'].includes(fault.claim.code);
    const isOver = waitsForRows ? caughtUp(feed) : () => true;
    fault.mend?.();
    fault.mendedAt = sandbox.now();
    const poll = (lastBadAt: number) => {
      const now = sandbox.now();
      if (!isOver()) return void sandbox.clock.after(POLL_MS, () => poll(now));
      fault.until = lastBadAt;
      then?.();
    };
    poll(sandbox.now());
  }

  #planNext(target: Target, kinds: Kinds): void {
    this.#later(target, this.#dice.between(0, 10 * this.#world.tickMs), () => {
      const fault = this.#begin(target, kinds);
      if (!fault.mend || this.#dice.chance(0.2)) return;
      const lastsMs = this.#dice.between(2 * MINUTE_MS, fault.ripensMs + 8 * this.#world.tickMs);
      this.#later(target, lastsMs, () => this.mend(fault, () => this.#planNext(target, kinds)));
    });
  }

  /** Nobody can work on a paused cluster, and nothing more is done once the storm is over. */
  #later(target: Target, delayMs: number, action: () => void): void {
    const { sandbox, whole } = this.#world;
    const at = Math.max(sandbox.now(), this.#storm.from) + delayMs;
    if (at >= this.#storm.until) return;
    sandbox.clock.at(at, () => {
      const pause = this.faults.findLast((fault) => fault.claim.code === 'warehouse-unavailable');
      const held = target !== whole && pause && at < (pause.until ?? at) + 2 * MINUTE_MS;
      if (held) this.#later(target, 2 * MINUTE_MS, action);
      else action();
    });
  }

  #begin(target: Target, kinds: Kinds): Fault {
    const [kind, begin] = this.#dice.pick(kinds);
    const harm = begin();
    if (!harm) return this.#begin(target, kinds);
    const usual = { critical: true, alsoTrue: [], ripensMs: 0, needsSql: true };
    const fault = { kind, target, from: this.#world.sandbox.now(), ...usual, ...harm };
    this.faults.push(fault);
    return fault;
  }
}
