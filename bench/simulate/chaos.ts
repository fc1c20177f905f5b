import type { Attempt, Fault as CallFault } from '../../sandbox/gateway.ts';
import { type Instant, MINUTE_MS, SECOND_MS } from '../../shared/core/time.ts';
import type { Dice } from './dice.ts';
import type { Fault, Invariant, Target } from './truth.ts';
import type { Verdict } from './verdict.ts';
import { MEMBER_ACCOUNT, type World } from './world.ts';

export interface Span {
  from: Instant;
  until: Instant;
}

interface Outage extends Span {
  /** The start of the names of the actions that it hits. */
  actions: string;
  fault: CallFault;
  /** Of the attempts. At 1, no retry gets through. */
  share: number;
}

const SERVICES = [
  ...['dynamodb:', 'dynamodb:PutItem', 'sqs:', 'cloudwatch:', 'cloudwatch:PutMetricData', 'cloudwatch:PutMetricAlarm'],
  ...['s3:', 'redshift:', 'redshift-serverless:', 'redshift-data:', 'redshift-data:GetStatementResult'],
  ...['ssm:', 'sts:', 'cloudtrail:', 'slack:', 'slack:'],
];
const WRITE = /:(Put|Delete|SendMessage|ExecuteStatement)/;
/** The calls that a check reads its facts with. */
const READ = /^(s3|redshift|sts|cloudtrail|cloudwatch:GetMetricData)/;

/** Breaks AWS, Slack and the monitor's own processes, for as long as the storm lasts. */
export class Chaos {
  /** While set, the warehouse's own account refuses the monitor's role, and revokes its sessions. */
  memberRefuses = false;
  /** When it first did any harm, and when it made a reading fail. */
  firstHarmAt?: Instant;
  readonly spoiledReadings: Instant[] = [];
  readonly plan: (Span & { what: string })[] = [];
  #outages: Outage[] = [];
  #crashes: (Span & { share: number })[] = [];
  #world: World;
  #dice: Dice;
  #storm: Span;
  #verdict: Verdict<Invariant>;

  constructor(world: World, dice: Dice, storm: Span, verdict: Verdict<Invariant>) {
    this.#world = world;
    this.#dice = dice;
    this.#storm = storm;
    this.#verdict = verdict;
    // One run in ten is left in peace, where any repeat or alarm about the monitor is wrong.
    if (dice.chance(0.1)) return;
    for (let left = dice.between(1, 5); left > 0; left--) this.#planOutage();
    if (dice.chance(0.6)) this.#crashes.push({ ...this.#span('crashes'), share: dice.pick([0.05, 0.15, 0.4]) });
    if (dice.chance(0.4)) this.#planSlackTrouble();
    if (dice.chance(0.6)) this.#planEventTrouble();
  }

  /** The outages that leave a check with no way to read one of its sources. */
  get blindSpells(): Fault[] {
    const { whole, jobs, replicas, warehouse } = this.#world;
    const feeds = [...jobs, ...replicas];
    const hidden: Record<string, Target[]> = {
      's3:': jobs,
      'redshift:': feeds,
      'redshift-data:': feeds,
      'redshift-data:GetStatementResult': feeds,
      'redshift-serverless:': warehouse.kind === 'workgroup' ? feeds : [],
    };
    return this.#outages.flatMap(({ actions, share, from, until }): Fault[] => {
      const hides = hidden[actions] ?? [];
      if (share < 1 || hides.length === 0) return [];
      const claim = { code: 'cannot-see', subject: whole.name } as const;
      const how = { critical: false, alsoTrue: [], ripensMs: 0, needsSql: actions.startsWith('redshift-data') };
      return [{ kind: `${actions} down`, target: whole, claim, hides, from, until, ...how }];
    });
  }

  faultFor(attempt: Attempt): CallFault | undefined {
    const { action, account, caller } = attempt;
    if (caller === 'cli') return undefined;
    if (this.memberRefuses && (account === MEMBER_ACCOUNT || action === 'sts:AssumeRole')) return 'denied';
    const now = this.#world.sandbox.now();
    const hits = ({ from, until, share }: Span & { share: number }) =>
      from <= now && now < until && this.#dice.chance(share);

    const outage = this.#outages.find((each) => action.startsWith(each.actions) && hits(each));
    if (outage) {
      this.#note('Calls spoiled', `${action.split(':')[0]} ${outage.fault}`);
      // A look that cannot be stored has read nothing, and nor has one that dies.
      if (READ.test(action) || (caller === 'check' && action === 'dynamodb:PutItem')) this.spoiledReadings.push(now);
      return outage.fault;
    }
    if (!WRITE.test(action) || !this.#crashes.some(hits)) return undefined;
    const after = this.#dice.chance(0.75);
    this.#note('Crashes', `${caller} ${after ? 'after' : 'before'} ${action}`);
    if (caller === 'check') this.spoiledReadings.push(now);
    return after ? 'crash-after' : 'crash';
  }

  #note(section: string, what: string): void {
    this.firstHarmAt ??= this.#world.sandbox.now();
    this.#verdict.count(section, what);
  }

  #span(what: string): Span {
    const from = this.#dice.between(this.#storm.from, this.#storm.until - this.#world.tickMs);
    const until = Math.min(this.#storm.until, from + this.#dice.between(MINUTE_MS, 10 * this.#world.tickMs));
    this.plan.push({ what, from, until });
    return { from, until };
  }

  #planOutage(): void {
    const actions = this.#dice.pick(SERVICES);
    const fault = this.#dice.pick(['throttle', 'server-error', 'timeout', 'lost-reply'] as const);
    const share = this.#dice.pick([1, 1, 0.8, 0.4]);
    this.#outages.push({ ...this.#span(`${actions} ${fault} for ${share} of attempts`), actions, fault, share });
  }

  #planSlackTrouble(): void {
    const { sandbox, destinations } = this.#world;
    const webhook = sandbox.slack(this.#dice.pick(destinations));
    const state = this.#dice.pick(['down', 'rate-limited', 'archived'] as const);
    const { from, until } = this.#span(`${webhook.destination} ${state}`);
    sandbox.clock.at(from, () => {
      webhook.state = state;
      this.#note('Slack and events', `Slack ${state}`);
    });
    sandbox.clock.at(until, () => (webhook.state = 'up'));
  }

  #planEventTrouble(): void {
    const { sandbox, tickMs } = this.#world;
    const dice = this.#dice;
    const share = dice.pick([0.2, 0.5, 0.9]);
    this.plan.push({ what: `${share} of events dropped, repeated or late`, ...this.#storm });
    const fates = {
      dropped: () => [],
      'repeated at once': () => [0, 0],
      'repeated later': () => [0, dice.between(SECOND_MS, 2 * tickMs)],
      overtaken: () => [dice.between(tickMs, 2 * tickMs)],
    };
    sandbox.onEvent(() => {
      const now = sandbox.now();
      if (now < this.#storm.from || now >= this.#storm.until || !dice.chance(share)) return undefined;
      const [fate, delays] = dice.pick(Object.entries(fates));
      this.#note('Slack and events', `event ${fate}`);
      return delays();
    });
  }
}
