// Has a deployed stack look for itself, so that what a person has found reaches its incidents.

import type { AskedLook } from '../../shared/app/asked-look.ts';
import { isRefusal } from '../../shared/aws/call.ts';
import { invokeFunction } from '../../shared/aws/invoke.ts';
import type { Runtime } from '../../shared/aws/runtime.ts';
import type { CheckResult } from '../../shared/check/check.ts';
import { digest } from '../../shared/core/digest.ts';
import { messageOf } from '../../shared/core/errors.ts';
import { functionName } from '../../shared/core/names.ts';
import { printable } from '../../shared/core/text.ts';
import { endedBy, gistOf } from '../../shared/incidents/gist.ts';
import { readLastResult } from '../../shared/store/last-result.ts';
import { openTable } from '../../shared/store/table.ts';
import type { Terminal } from './terminal.ts';

/** Gives why the stack did not look, if it did not. */
export async function askStackToLook(
  runtime: Runtime,
  stage: string,
  look: AskedLook['look'],
): Promise<string | undefined> {
  const name = functionName(stage, 'check');
  try {
    const { failure } = await invokeFunction(runtime, name, { look } satisfies AskedLook);
    return failure && `${name} failed: ${failure}`;
  } catch (error) {
    return isRefusal(error) ? `that needs lambda:InvokeFunction on ${name}` : messageOf(error);
  }
}

/**
 * If this look shows something else than the stack's last result, the stack looks too, while the workgroup is awake.
 * A cluster gets SQL on the next check in any case.
 */
export async function shareLook(
  terminal: Terminal,
  runtime: Runtime,
  { stage, onlyFeeds }: { stage?: string; onlyFeeds?: string[] },
  { report, assessments, state }: CheckResult,
): Promise<void> {
  const { warehouse } = report;
  if (!stage || warehouse.kind !== 'workgroup' || !state.sql?.answered) return;
  const last = await readLastResult(openTable(runtime, stage), warehouse).catch(() => undefined);
  const only = onlyFeeds === undefined ? undefined : report.feeds;
  if (!last || last.woundDown) return;
  const ended = endedBy(assessments, last.log);
  const gist = `${gistOf(report, only)}${ended[0] ? digest(JSON.stringify(ended)) : ''}`;
  if (gistOf(last.report, only) === gist || last.lookedFor?.includes(gist)) return;
  terminal.progress(`Telling stage ${stage}…`);
  const why = await askStackToLook(runtime, stage, { warehouse, holdAlerts: false, gist });
  if (why) terminal.err(printable(`Stage ${stage} will learn of this only at its own next look: ${why}.`));
}
