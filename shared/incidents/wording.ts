import { CATALOGUE } from '../core/catalogue.ts';
import type { Finding } from '../core/finding.ts';
import { SETTLE_MS } from '../core/limits.ts';
import type { Signed } from '../core/operator-actions.ts';
import { nameFirst } from '../core/text.ts';
import { describeSpan, describeTime, type Instant } from '../core/time.ts';
import { type Ending, type Incident, isFlapping } from './incident.ts';

export const ENDING_LABELS: Record<Ending['how'], string> = {
  recovered: 'Resolved',
  eased: 'No longer urgent',
  found: 'Found again',
  withdrawn: 'No longer applies',
  acknowledged: 'Acknowledged',
  retired: 'Retired',
  refuted: 'Not confirmed',
  faded: 'Never confirmed',
  traced: 'Confirmed',
};

/** To follow a sentence. */
export function signature(by: Signed | undefined): string {
  return by ? ` By ${by.who.split('/').at(-1)}: ${by.why}` : '';
}

/** How long a problem had lasted by this time. */
export function describeAge({ code, since }: Pick<Finding, 'code' | 'since'>, at: Instant): string {
  return `${describeSpan(at - since)}${CATALOGUE[code].beginsUnseen ? ' from its first sign' : ''}`;
}

/** Only a recovery says that anything is mended. */
export function describeEnding({ finding }: Incident, ending: Ending): string {
  switch (ending.how) {
    case 'recovered': {
      const { mendedAt = ending.at, atLatest } = ending;
      const [span, time] = [describeAge(finding, mendedAt), describeTime(mendedAt)];
      return atLatest ? `It lasted at most ${span}, and was over by ${time}.` : `It lasted ${span}, until ${time}.`;
    }
    case 'eased':
      return ending.summary;
    case 'found':
      return 'The problem is open again under its own name.';
    case 'withdrawn':
      return ending.why;
    case 'acknowledged':
      return `Accepted as it stands, which does not mean that it is mended.${signature(ending.by)}`;
    case 'retired':
      return `It is no longer watched.${signature(ending.by)}`;
    case 'refuted':
      return 'SQL has now looked, and does not find what was suspected.';
    case 'faded':
      return 'The signs of it went away before SQL could look.';
    case 'traced':
      return `SQL has traced the suspicion to ${nameFirst(ending.to)}, where it is still open.`;
  }
}

/** What a reader should know about an open incident beyond its finding. */
export function caveatsOf(incident: Incident): string[] {
  const { latest, whyOpen, lastFiringAt, explainsIntegration, integration, pageHold, silenced, suspicion } = incident;
  const lastSeen = describeTime(lastFiringAt);
  return [
    suspicion && `${suspicion} \`check\` looks now.`,
    explainsIntegration && `This is why integration ${integration} needs attention.`,
    isFlapping(incident) && `It keeps coming back, so it stays open until it is clear for ${describeSpan(SETTLE_MS)}.`,
    latest === 'clear' && `It was last seen at ${lastSeen}.`,
    latest === 'unknown' && `It was last seen at ${lastSeen}, and is not known to have ended. ${whyOpen ?? ''}`.trim(),
    pageHold && latest === 'firing' && !silenced && `It pages if it lasts until ${describeTime(pageHold.until)}.`,
    latest === 'muted' && `Since ${lastSeen} it is muted by a cause, maintenance or a restore.`,
  ].filter((each) => typeof each === 'string');
}
