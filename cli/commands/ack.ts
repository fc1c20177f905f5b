import type { Command } from 'commander';
import { CATALOGUE } from '../../shared/core/catalogue.ts';
import { UsageError } from '../../shared/core/errors.ts';
import { sameSubject } from '../../shared/core/finding.ts';
import type { Acknowledgement } from '../../shared/core/operator-actions.ts';
import { describeTime } from '../../shared/core/time.ts';
import { isOpen } from '../../shared/incidents/incident.ts';
import { decisionKey } from '../../shared/store/operator-state.ts';
import type { Context } from '../common/context.ts';
import {
  choose,
  type DecisionOptions,
  describeChosen,
  openDeployed,
  sign,
  subjectsOf,
  withDecisionOptions,
} from '../common/deployed.ts';
import { printDecided } from '../output/decided.ts';

async function acknowledge(context: Context, name: string, options: DecisionOptions): Promise<void> {
  const { runtime, table, watched } = await openDeployed(context, options);
  const candidates = watched.flatMap((each) => subjectsOf(each));
  const chosen = choose(candidates, name, options);
  const { warehouse, subject, lastResult } = chosen;
  const accepted = (lastResult?.log.incidents ?? [])
    .filter(isOpen)
    .filter(({ finding, forgotten }) => CATALOGUE[finding.code].acknowledgeable || forgotten)
    .map(({ finding }) => finding)
    .filter((finding) => sameSubject(finding.subject, subject) && !finding.unconfirmed);
  if (!lastResult || accepted.length === 0) {
    throw new UsageError(
      `There are no confirmed files and no restore verdict to accept for ${describeChosen(chosen)}. ` +
        'Use `silence` to quieten a problem for a while, `ignoreTables` for a table, or `retire` to stop watching.',
    );
  }

  const decision: Acknowledgement = { ...sign(runtime, options), subject, through: lastResult.report.checkedAt };
  await table.put(decisionKey(warehouse, 'ack', subject), decision);
  const lines = [
    `Accepted for ${describeChosen(chosen)}, as of ${describeTime(decision.through)}:`,
    ...accepted.map(({ code, summary }) => `  ${code}: ${summary}`),
    'The next check applies it. Anything later alerts again.',
  ];
  printDecided(context, options, chosen, { decision, lines });
}

export function addAckCommand(program: Command, context: Context): void {
  withDecisionOptions(program.command('ack'))
    .description("accept an incident's present files, or a restore's verdict")
    .addHelpText('after', '\nExample:\n  ingest-watch ack dev/orders_in --why "a test file, not needed"')
    .action((name: string, options: DecisionOptions) => acknowledge(context, name, options));
}
