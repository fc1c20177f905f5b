// Has a deployed stack look for itself, so that what a person has found reaches its incidents.

import type { AskedLook } from '../../shared/app/asked-look.ts';
import { isRefusal, withAwsCall } from '../../shared/aws/call.ts';
import { invokeFunction } from '../../shared/aws/invoke.ts';
import type { Runtime } from '../../shared/aws/runtime.ts';
import type { CheckResult } from '../../shared/check/check.ts';
import { digest } from '../../shared/core/digest.ts';
import { messageOf } from '../../shared/core/errors.ts';
import { functionName } from '../../shared/core/names.ts';
import { printable } from '../../shared/core/text.ts';
import { MINUTE_MS } from '../../shared/core/time.ts';
import { endedBy, gistOf } from '../../shared/incidents/gist.ts';
import { questionKey } from '../../shared/incidents/incident.ts';
import { readLastResult } from '../../shared/store/last-result.ts';
import { openTable } from '../../shared/store/table.ts';
import type { Terminal } from './terminal.ts';

/** The longest that a command which is waiting for something else stands still for the stack. */
const PATIENCE_MS = MINUTE_MS;

interface Scope {
  stage?: string;
  onlyFeeds?: string[];
}

/** Gives why the stack did not look, if it did not. */
export async function askStackToLook(
  runtime: Runtime,
  stage: string,
  look: AskedLook['look'],
  abortSignal?: AbortSignal,
): Promise<string | undefined> {
  const name = functionName(stage, 'check');
  try {
    const { failure } = await invokeFunction(runtime, name, { look } satisfies AskedLook, abortSignal);
    return failure && `${name} failed: ${failure}`;
  } catch (error) {
    if (abortSignal?.aborted) return `${name} has not answered yet`;
    return isRefusal(error) ? `that needs lambda:InvokeFunction on ${name}` : messageOf(error);
  }
}

/**
 * If this look shows something else than the stack's last result, the stack looks too, while the workgroup is awake.
 * A cluster gets SQL on the next check in any case. It gives a warning if the stack was asked in vain.
 */
async function tellStack(
  terminal: Terminal,
  runtime: Runtime,
  { stage, onlyFeeds }: Scope,
  { report, assessments, state }: CheckResult,
  abortSignal?: AbortSignal,
): Promise<string | undefined> {
  const { warehouse } = report;
  if (!stage || warehouse.kind !== 'workgroup' || !state.sql?.answered) return undefined;
  const last = await readLastResult(openTable(runtime, stage), warehouse).catch(() => undefined);
  const only = onlyFeeds === undefined ? undefined : report.feeds;
  if (!last || last.woundDown) return undefined;
  const ended = endedBy(assessments, last.log);
  const gist = `${gistOf(report, only)}${ended[0] ? digest(JSON.stringify(ended)) : ''}`;
  if (gistOf(last.report, only) === gist || last.lookedFor?.includes(gist)) return undefined;
  terminal.progress(`Telling stage ${stage}…`);
  const why = await askStackToLook(runtime, stage, { warehouse, holdAlerts: false, gist }, abortSignal);
  return why && printable(`Stage ${stage} may learn of this only at its own next look: ${why}.`);
}

export async function shareLook(
  terminal: Terminal,
  runtime: Runtime,
  scope: Scope,
  result: CheckResult,
): Promise<void> {
  const warning = await tellStack(terminal, runtime, scope, result);
  if (warning) terminal.err(warning);
}

/**
 * Shares the looks of a command that takes many at one warehouse. The stack's looks are billed too, so the last look is
 * always shared, and an earlier one only if its problems have changed and the stack has not been asked in vain.
 */
export class LookSharer {
  readonly #terminal: Terminal;
  readonly #runtime: Runtime;
  #sharedAnswers = '';
  #warning?: string;
  #unshared?: [Scope, CheckResult];

  constructor(terminal: Terminal, runtime: Runtime) {
    this.#terminal = terminal;
    this.#runtime = runtime;
  }

  async note(scope: Scope, result: CheckResult): Promise<void> {
    const answers = JSON.stringify(
      result.assessments.map((each) => [
        questionKey(each),
        each.state,
        each.state === 'firing' && [each.finding.severity, each.finding.failures?.causes],
      ]),
    );
    this.#unshared = [scope, result];
    if (this.#warning || answers === this.#sharedAnswers) return;
    this.#sharedAnswers = answers;
    await this.flush();
  }

  /** Shares the latest look, if that has not been done. */
  async flush(): Promise<void> {
    if (!this.#unshared) return;
    const [[scope, result], terminal, runtime] = [this.#unshared, this.#terminal, this.#runtime];
    this.#unshared = undefined;
    const warning = await withAwsCall(runtime, result.report.warehouse, runtime.now() + PATIENCE_MS, ({ options }) =>
      tellStack(terminal, runtime, scope, result, options.abortSignal),
    );
    if (warning && warning !== this.#warning) terminal.err(warning);
    this.#warning = warning;
  }
}
