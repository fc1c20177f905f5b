import { lookWithSql } from '../../../check/sql-look.ts';
import type { Memory } from '../../../check/state.ts';
import { type Instant, SECOND_MS } from '../../../core/time.ts';
import { ledgersInHand, type Task, withLedgers } from '../../interface/read-policy.ts';
import { change, type TrackedFile } from '../files/file.ts';
import { revise } from '../files/ledger.ts';

/** Time for an upload's event to reach Redshift's queue. */
const EVENT_DELAY_MS = 15 * SECOND_MS;

/**
 * A multipart upload is dated from its start, so one that looks overdue may only just have ended. A stack sees on a
 * later check whether it was taken up. A command has no later check, so it waits a little and looks once more.
 */
export async function askAgainAboutUploads(
  task: Task,
  memory: Memory,
  resumedAt: Instant | undefined,
): Promise<Memory> {
  const asOf = memory.sql?.asOf ?? 0;
  const inHand = ledgersInHand(task, memory);
  const backdated = inHand.map((each) => {
    const isInDoubt = ({ state, was, writtenAt, arrivedAt }: TrackedFile) =>
      state === 'pending' && !was && writtenAt === asOf && asOf - arrivedAt > each.rules.stallMs;
    const files = each.ledger.files.map((file) =>
      isInDoubt(file) ? change(file, { stateAt: file.undoneAt ?? file.arrivedAt, writtenAt: undefined }) : file,
    );
    return { ...each, ledger: revise(each.ledger, { files }) };
  });
  if (backdated.every(({ ledger }, index) => ledger === inHand[index]?.ledger)) return memory;
  await task.probe.runtime.sleep(EVENT_DELAY_MS);
  return (await lookWithSql(task, withLedgers(memory, backdated), resumedAt)).memory;
}
