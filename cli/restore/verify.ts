import { watchedUntilIn } from '../../shared/check/notice-restores.ts';
import type { Settings } from '../../shared/config/settings.ts';
import { printable } from '../../shared/core/text.ts';
import { describeSpan, describeTime, isoTime, SECOND_MS } from '../../shared/core/time.ts';
import { present } from '../../shared/core/versions.ts';
import { isUndone } from '../../shared/feeds/auto-copy/files/undo.ts';
import type { WarehouseState } from '../../shared/feeds/kinds.ts';
import { recoveredAt } from '../../shared/restore/progress.ts';
import { describeSource, type Restore } from '../../shared/restore/restore.ts';
import { worstVerdict } from '../../shared/restore/result.ts';
import { type Context, EXIT } from '../common/context.ts';
import { settingsFrom } from '../common/look.ts';
import { type Recovery, recoveriesOf } from '../common/recoveries.ts';
import { type WrittenRecovery, writeRecovery } from '../common/recovery-files.ts';
import type { TargetOptions } from '../common/target.ts';
import { LookSharer } from '../common/tell-stack.ts';
import { printJson } from '../common/terminal.ts';
import { writeUserFile } from '../common/user-file.ts';
import { printRecovery } from '../output/recovery.ts';
import { optionalTime } from '../output/report-json.ts';
import { type Verification, type VerifyRequest, verifyOnce, verifyUntilSettled } from './follow.ts';
import { type Inventory, loadInventory } from './inventory.ts';
import { printAdvice, printResults, printVerdict, resultJson } from './output.ts';
import { reportPage } from './report.ts';
import { openWarehouse } from './warehouse.ts';

type VerifyOptions = TargetOptions & { before?: string; wait?: boolean; report?: string };

/** The inventory says what there was. Only the stack has heard of a restore's end or failure. */
function withInventory(stack: WarehouseState, { state }: Inventory): WarehouseState {
  const restores = stack.restores?.map(({ results: _, definitionsReadAt: __, ...restore }) => ({
    ...restore,
    watchedUntil: watchedUntilIn(state),
  }));
  return { ...state, restores };
}

/** What `recover` would write, for each failed job that the restore has left files in S3 for. */
function recoveriesAfter({ state, restore, results, checkedAt }: Verification, settings: Settings): Recovery[] {
  const hasFailed = (job: string) => results.some(({ subject, verdict }) => subject.name === job && verdict === 'fail');
  return present(state.jobs)
    .filter(({ name }) => hasFailed(name))
    .flatMap((job) => recoveriesOf(state, job, { settings, now: checkedAt }))
    .filter(({ plan }) =>
      [...plan.missed, ...plan.unverified].some(
        (file) => isUndone(file) || file.arrivedAt >= (restore?.startedAt ?? Infinity),
      ),
    );
}

function restoreJson({ call, snapshot, startedAt, endedAt }: Restore): object {
  return {
    startedAt: isoTime(startedAt),
    endedAt: optionalTime(endedAt),
    by: call?.by,
    source: call?.source && { ...call.source, takenAt: optionalTime(snapshot?.at) },
  };
}

function describeRestore(name: string, { call, snapshot, startedAt }: Restore): string {
  const taken = snapshot ? `, taken ${describeTime(snapshot.at)}` : '';
  const by = call?.by ? `\n${printable(`Started by ${call.by}`)}` : '';
  return (
    printable(`Restore of ${name} on ${describeTime(startedAt)}, from ${describeSource(call?.source)}${taken}`) + by
  );
}

export async function verifyRestore(context: Context, options: VerifyOptions): Promise<void> {
  const { terminal } = context;
  const opened = await openWarehouse(context, options);
  const { runtime, warehouse, remembered } = opened;
  const inventory = options.before === undefined ? undefined : await loadInventory(options.before, warehouse);
  const sharer = new LookSharer(terminal, runtime);
  let lastSaid = '';
  const request: VerifyRequest = {
    ...opened,
    options,
    remembered: inventory ? { ...remembered, state: withInventory(remembered.state, inventory) } : remembered,
    savedAt: inventory?.savedAt,
    say(text) {
      if (text !== lastSaid) terminal.err(printable(`${describeTime(runtime.now()).slice(11)}  ${text}`));
      lastSaid = text;
    },
    share: (looked) => sharer.note(remembered, looked),
  };
  terminal.progress(`Verifying the latest restore of ${warehouse.name}…`);
  const verification = await (options.wait ? verifyUntilSettled(request) : verifyOnce(request));

  await request.share(verification.looked);
  await sharer.flush();
  const { restore, results, advice } = verification;
  const verdict = worstVerdict(results);
  const recovered = restore && recoveredAt(restore, results);
  const recoveryMs = restore && recovered !== undefined ? recovered - restore.startedAt : undefined;
  const handed: { recovery: Recovery; written: WrittenRecovery }[] = [];
  for (const recovery of recoveriesAfter(verification, settingsFrom(runtime, warehouse, options))) {
    const earlier = handed.filter((each) => each.recovery.job === recovery.job).length;
    handed.push({ recovery, written: await writeRecovery(recovery, {}, earlier) });
  }
  if (options.report) await writeUserFile(options.report, reportPage(warehouse, verification, recoveryMs));
  context.exitCode = EXIT[verdict];

  if (options.json) {
    return printJson(terminal, {
      verdict,
      results: results.map(resultJson),
      advice,
      restore: restore && restoreJson(restore),
      secondsToRecover: recoveryMs === undefined ? undefined : Math.round(recoveryMs / SECOND_MS),
      recoveries: handed.map(({ recovery, written }) => ({ job: recovery.job.name, ...written })),
      report: options.report,
    });
  }
  if (restore) terminal.out(describeRestore(warehouse.name, restore));
  printResults(terminal, results);
  printAdvice(terminal, advice);
  for (const { recovery, written } of handed) {
    terminal.out('');
    printRecovery(terminal, recovery, written, warehouse.region);
  }
  printVerdict(terminal, verdict, recoveryMs === undefined ? '' : `Recovered in ${describeSpan(recoveryMs)}.`);
  if (options.report) terminal.out(printable(`The report is in ${options.report}.`));
}
