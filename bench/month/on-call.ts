import type { Sandbox } from '../../sandbox/sandbox.ts';
import type { SlackMessage } from '../../sandbox/services/slack.ts';
import { CATALOGUE } from '../../shared/core/catalogue.ts';
import { HOUR_MS, type Instant, isoTime, MINUTE_MS } from '../../shared/core/time.ts';
import type { Fault } from './faults.ts';
import { NOISY_TABLE } from './noise.ts';

const MEND_MS = HOUR_MS;
/** An alert this soon after the mending may still be about the fault. */
const ECHO_MS = 15 * MINUTE_MS;

interface Case extends Fault {
  mend?: () => void;
  toldAt?: Instant;
}

/** The problems that a message announces, in full or in its list. Endings and news of known ones are left out. */
function announcements({ blocks }: SlackMessage): { heading: string; subject: string }[] {
  const lines = blocks.flatMap((block) => block.text?.text.replace('*\n', '*: ').split('\n') ?? []);
  return lines.flatMap((line) => {
    const [, heading = '', names = ''] = /^(?:🔴|🟡) \*((?:Confirmed: )?[^:*]+)\*: (.*)/u.exec(line) ?? [];
    return [...names.matchAll(/`([^`]+)`/g)].map(([, subject = '']) => ({ heading, subject }));
  });
}

/** Starts the faults, reads Slack, and mends each fault an hour after being told of it. One never told is never mended. */
export class OnCall {
  readonly cases: Case[];
  #sandbox: Sandbox;
  /** Alerts in Slack that no fault under way explains. */
  readonly falseMessages: string[] = [];
  #read = 0;

  constructor(sandbox: Sandbox, faults: Fault[]) {
    this.#sandbox = sandbox;
    this.cases = faults.map((fault) => ({ ...fault }));
    for (const each of this.cases) sandbox.clock.at(each.at, () => (each.mend = each.begin()));
    sandbox.clock.every(MINUTE_MS, () => this.#readSlack());
  }

  /** The faults under way at a time, or about to begin within `leadMs`. */
  activeAt(time: Instant, leadMs = 0): Case[] {
    return this.cases.filter(({ at, toldAt = Infinity }) => at - leadMs <= time && time <= toldAt + MEND_MS + ECHO_MS);
  }

  /** Alarms that no fault under way explains. */
  falsePages(): string[] {
    const alarms = this.#sandbox.home.alarms.history.filter(({ to, at, name }) => {
      const explains = ({ concerns, code }: Case) =>
        [...concerns, code].some((each) => name.replace(/#\d+$/, '').endsWith(`/${each}`));
      // A feed's second alarm is for a second fault.
      const faultsNeeded = name.includes('#') ? 2 : 1;
      return to === 'ALARM' && this.activeAt(at).filter(explains).length < faultsNeeded;
    });
    return alarms.map(({ at, name }) => `${isoTime(at)} ${name}`);
  }

  #readSlack(): void {
    const { messages } = this.#sandbox.slack();
    for (const message of messages.slice(this.#read)) {
      for (const { heading, subject } of announcements(message)) this.#hear(message.at, heading, subject);
    }
    this.#read = messages.length;
  }

  #hear(at: Instant, heading: string, subject: string): void {
    // Some of those COPYs do fail, and nothing retries them, so that warning is true.
    if (subject.endsWith(NOISY_TABLE) && heading === CATALOGUE['copy-failed'].title) return;
    const active = this.activeAt(at);
    const isOfKind = ({ code }: Case) => heading.includes(CATALOGUE[code].title);
    const found = active.find((each) => each.toldAt === undefined && each.subject === subject && isOfKind(each));
    if (found) {
      found.toldAt = at;
      this.#sandbox.clock.at(at + MEND_MS, () => found.mend?.());
    }
    // A true suspicion that cannot name the feed is not false, and neither has it found the fault.
    const explains = (each: Case) => each.concerns.includes(subject) || (/unconfirmed/.test(heading) && isOfKind(each));
    if (!active.some(explains)) this.falseMessages.push(`${isoTime(at)} ${heading}: ${subject}`);
  }
}
