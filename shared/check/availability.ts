import { type Assessment, clear, firing, inconclusive, type Subject, unknown } from '../core/finding.ts';
import { readFailureOf } from '../core/reading.ts';
import { describeSpan, HOUR_MS, type Instant } from '../core/time.ts';
import type { RuleContext } from '../feeds/interface/context.ts';

/** Patches, reboots and elastic resizes are over well within this. */
const LONGEST_CHANGE_MS = HOUR_MS;

function nextStepFor(status: string, { warehouse, origin }: RuleContext): { nextStep: string; commands?: string[] } {
  if (status.startsWith('paus')) {
    const { name, region, account } = warehouse;
    // No option of the command names an account, and the reader's own may have a namesake.
    const where = account === origin.home.account ? '' : `, signed in to account ${account}`;
    return {
      nextStep: `Resume the cluster${where}. If it is paused on a schedule, describe that under \`maintenance:\`.`,
      commands: [`aws redshift resume-cluster --cluster-identifier ${name} --region ${region}`],
    };
  }
  if (status === 'storage-full') return { nextStep: 'Free some storage, or resize the cluster.' };
  if (status === 'not found') return { nextStep: 'Correct its name or Region. If it was meant to go, `retire` it.' };
  return { nextStep: "See the warehouse's events in the console." };
}

export function warehouseUnavailable(context: RuleContext, subject: Subject, maintenanceEnd: Instant = 0): Assessment {
  const { warehouse: facts, statusRead } = context.state;
  if (!facts || statusRead?.state !== 'seen' || facts.condition === 'unrecognised') {
    return unknown('warehouse-unavailable', subject, readFailureOf(statusRead)?.cause ?? 'Its status is not known.');
  }
  if (facts.condition === 'available') return clear('warehouse-unavailable', subject, statusRead);
  const forMs = context.now - Math.max(facts.conditionSince, maintenanceEnd);
  if (facts.condition === 'changing' && forMs <= LONGEST_CHANGE_MS) {
    return inconclusive('warehouse-unavailable', subject, `It is ${facts.status}.`, statusRead);
  }
  const { kind } = context.warehouse;
  const overrun = maintenanceEnd > facts.conditionSince ? `, ${describeSpan(forMs)} after its maintenance window` : '';
  return firing('warehouse-unavailable', subject, {
    since: facts.conditionSince,
    summary: `The ${kind} is ${facts.status}${overrun}, so nothing is ingested.`,
    evidence: { status: facts.status },
    ...nextStepFor(facts.status, context),
  });
}
