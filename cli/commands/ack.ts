import type { Command } from 'commander';
import { CATALOGUE } from '../../shared/core/catalogue.ts';
import { UsageError } from '../../shared/core/errors.ts';
import { type Finding, type Subject, sameSubject } from '../../shared/core/finding.ts';
import type { Acknowledgement } from '../../shared/core/operator-actions.ts';
import { printable } from '../../shared/core/text.ts';
import { describeTime, type Instant } from '../../shared/core/time.ts';
import { isOpen } from '../../shared/incidents/incident.ts';
import { readLastResult } from '../../shared/store/last-result.ts';
import { decisionKey } from '../../shared/store/operator-state.ts';
import type { LastResult } from '../../shared/store/stored-state.ts';
import type { Context } from '../common/context.ts';
import {
  choose,
  type DecisionOptions,
  describeChosen,
  sign,
  subjectsOf,
  withDecisionOptions,
} from '../common/decision.ts';
import { openDeployed } from '../common/deployed.ts';
import { askStackToLook } from '../common/tell-stack.ts';
import { printDecided } from '../output/decided.ts';

function acceptable({ log }: LastResult, subject: Subject): Finding[] {
  return log.incidents
    .filter(isOpen)
    .filter(({ finding, forgotten }) => CATALOGUE[finding.code].acknowledgeable || forgotten)
    .map(({ finding }) => finding)
    .filter((finding) => sameSubject(finding.subject, subject) && !finding.unconfirmed);
}

/** SQL may answer and yet not show a feed's views. */
function lookedAtOf(result: LastResult | undefined, subject: Subject): Instant {
  const { feeds = [], sql } = result?.report ?? {};
  const feed = feeds.find((each) => sameSubject(each, subject));
  return (feed ? feed.verifiedAt : sql?.asOf) ?? 0;
}

async function acknowledge(context: Context, name: string, options: DecisionOptions): Promise<void> {
  const { runtime, table, watched } = await openDeployed(context, options);
  const chosen = choose(
    watched.flatMap((each) => subjectsOf(each)),
    name,
    options,
  );
  const { warehouse, subject, lastResult: before } = chosen;
  const signed = sign(runtime, options);

  // The stack's last look may be hours old, and whatever failed since then would page straight after.
  context.terminal.progress(`Having stage ${options.stage} look at ${warehouse.name}…`);
  const whyNotAsked = await askStackToLook(runtime, options.stage, { warehouse, holdAlerts: true });
  const result = await readLastResult(table, warehouse);
  const lookedAt = lookedAtOf(result, subject);
  const hasAnswered = lookedAt >= signed.at || lookedAt > lookedAtOf(before, subject);
  const whyNot = whyNotAsked ?? (hasAnswered ? undefined : `SQL did not answer for ${subject.name}`);
  if (whyNot) {
    const risk = 'Whatever has failed since its last look is not accepted, and will alert.';
    context.terminal.err(printable(`The stack did not look again: ${whyNot}. ${risk}`));
  }
  const accepted = result ? acceptable(result, subject) : [];
  if (!result || accepted.length === 0) {
    if (result && before && acceptable(before, subject).length > 0) {
      const lines = [`Nothing is left to accept for ${describeChosen(chosen)}. The next check tells how it ended.`];
      return printDecided(context, options, chosen, { decision: {}, lines });
    }
    throw new UsageError(
      `There are no confirmed files, no missed or small delivery and no restore verdict to accept for ${describeChosen(chosen)}. ` +
        'Use `silence` to quieten a problem for a while, `ignoreTables` for a table, or `retire` to stop watching.',
    );
  }
  const { checkedAt } = result.report;
  const decision: Acknowledgement = { ...signed, at: runtime.now(), subject, through: checkedAt };
  await table.put(decisionKey(warehouse, 'ack', subject), decision);
  const lines = [
    `Accepted for ${describeChosen(chosen)}, as SQL ${lookedAt ? `showed it at ${describeTime(lookedAt)}` : 'last showed it'}:`,
    ...accepted.map(({ code, summary }) => `  ${code}: ${summary}`),
    'The next check applies it. Anything later alerts again.',
  ];
  const shown = accepted.map(({ code, summary, evidence }) => ({ code, summary, evidence }));
  printDecided(context, options, chosen, { decision: { ...decision, accepted: shown }, lines });
}

export function addAckCommand(program: Command, context: Context): void {
  withDecisionOptions(program.command('ack'))
    .description("accept an incident's present files, a missed or small delivery, or a restore's verdict")
    .addHelpText('after', '\nExample:\n  ingest-watch ack dev/orders_in --why "a test file, not needed"')
    .action((name: string, options: DecisionOptions) => acknowledge(context, name, options));
}
