// Follows the feeds of one warehouse for `wait`, with as few looks as will do.

import { readFreeMetrics } from '../../shared/aws/metrics.ts';
import { known } from '../../shared/core/reading.ts';
import { HOUR_MS, type Instant, MINUTE_MS } from '../../shared/core/time.ts';
import type { Warehouse } from '../../shared/core/warehouse.ts';
import type { CheckContext } from '../../shared/feeds/interface/check-context.ts';
import { type Followed, unseenLanding, type WaitRequest } from '../../shared/feeds/interface/landing.ts';
import { sum } from '../../shared/patterns/sorted.ts';
import { freeSpan, isHandsOff } from '../../shared/sql-budget/busy.ts';
import { periodOf } from '../../shared/sql-budget/load-periods.ts';
import type { Looked } from './look.ts';
import { foundItAwake, isLookDue, type Pace } from './pace.ts';

type Look = (requests: WaitRequest[]) => Promise<Looked>;

export class Follower {
  /** As they stand now, by the name that was given. */
  landings = new Map<string, Followed[]>();
  looked?: Looked;
  readonly #look: Look;
  readonly #pace: Pace;
  /** The latest landings of each name that an earlier look has found. */
  readonly #found = new Map<string, Followed[]>();
  #requests: WaitRequest[];
  #loadsCounted = { succeeded: 0, failed: 0 };
  #metricsReadAt = 0;

  constructor(look: Look, requests: WaitRequest[], { kind }: Warehouse, now: Instant) {
    this.#look = look;
    this.#requests = requests;
    this.#pace = { startedAt: now, lastLookAt: now, idleLooks: [], isFree: kind === 'cluster' };
  }

  get all(): Followed[] {
    return [...this.landings.values()].flat();
  }

  async look(): Promise<void> {
    const before = this.all;
    const looked = await this.#look(this.#requests);
    for (const [name, own] of this.landings) this.#found.set(name, own);
    [this.looked, this.landings] = [looked, looked.landings];
    // With no stack to remember it, a feed that is dropped meanwhile leaves nothing of its name.
    for (const [name, own] of looked.whyBlind ? [] : this.#found) {
      const gone = own.map(
        ({ name, since }) => ({ name, since, status: 'failed', reason: 'It is no longer there.' }) as const,
      );
      if (!this.landings.has(name)) this.landings.set(name, gone);
    }
    // The delivery that is awaited stays the same, though a later one falls due meanwhile.
    this.#requests = this.#requests.map((request) => {
      const known = looked.landings
        .get(request.name)
        ?.flatMap(({ name, since, status }) => (status === 'unknown' ? [] : [[name, since] as const]));
      return { ...request, sinceOf: new Map([...(known ?? []), ...(request.sinceOf ?? [])]) };
    });
    if (periodOf(looked.at) !== periodOf(this.#pace.lastLookAt)) this.#loadsCounted = { succeeded: 0, failed: 0 };
    Object.assign(this.#pace, { lastLookAt: looked.at, loadSince: undefined });
    if (looked.result.report.warehouse.kind === 'workgroup') this.#pace.isFree = false;
    if (!foundItAwake(before, this.all)) this.#pace.idleLooks.push(looked.at);
  }

  /** Reads what is free, and looks if that is due. At the timeout it looks if that could change the answer. */
  async step(now: Instant, isLast: boolean): Promise<void> {
    const { looked } = this;
    if (!looked) return;
    await looked.withCheck(async (check) => {
      for (const [name, own] of this.landings) {
        this.landings.set(
          name,
          await Promise.all(own.map(async (each) => ({ ...each, ...(await each.poll?.(check)) }))),
        );
      }
      await this.#readMetrics(check, looked);
    });
    const unnamed = looked.whyBlind && this.#requests.some(({ name }) => !this.landings.has(name));
    const open = unnamed ? [...this.all, unseenLanding('', now, '', looked.at)] : this.all;
    const mayChange = open.some(({ lookAgainAt }) => lookAgainAt !== undefined);

    if (isLookDue(open, this.#pace, now) || (isLast && mayChange)) await this.look();
  }

  async #readMetrics({ aws }: CheckContext, { at, result }: Looked): Promise<void> {
    const now = aws.runtime.now();
    if (
      aws.place.kind === 'cluster' ||
      now - this.#metricsReadAt < MINUTE_MS ||
      this.all.every(({ isAllLoaded }) => isAllLoaded)
    )
      return;
    this.#metricsReadAt = now;
    const metrics = known(await readFreeMetrics(aws, [], { compute: now - 2 * HOUR_MS, loads: periodOf(at) }));
    const free = metrics && freeSpan(metrics, result.state.warehouse?.baseRpu, now);
    this.#pace.isBusy = free !== undefined;
    // The metrics run behind, so one look at a time is taken as free. Else looks would go on long after the others stop.
    this.#pace.isFree = free !== undefined && free.until >= at && !isHandsOff(now);
    this.#pace.idleLooks = this.#pace.idleLooks.filter((look) => !free || look < free.from || look > free.until);
    for (const ended of ['succeeded', 'failed'] as const) {
      const total = sum(metrics?.loads?.[ended].map(({ value }) => value) ?? []);
      if (total <= this.#loadsCounted[ended]) continue;
      this.#loadsCounted[ended] = total;
      if (this.#pace.loadSince !== 'failed') this.#pace.loadSince = ended;
    }
  }
}
