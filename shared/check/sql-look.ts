import { openSession } from '../aws/data-api.ts';
import { whoAmI } from '../aws/database-user.ts';
import { known } from '../core/reading.ts';
import type { Instant } from '../core/time.ts';
import type { SqlLook, Task } from '../feeds/interface/check-context.ts';
import { ALL_KINDS, type Memory } from '../feeds/kinds.ts';
import { allAtOnce, withChanges } from './each-kind.ts';

/** Sends the statements of all kinds of feed in one burst, and remembers what they say. */
export async function lookWithSql(task: Task, before: Memory, resumedAt: Instant | undefined): Promise<Memory> {
  const asOf = task.probe.runtime.now();
  const session = openSession(task.probe, task.settings, before.warehouse);
  const readOnly = ALL_KINDS.map((kind) => kind.readOnlyDatabases?.(session, before) ?? []);
  const look: SqlLook = {
    session,
    asOf,
    resumedAt,
    user: session.run(whoAmI).then((reading) => known(reading)?.[0]),
    readOnlyDatabases: Promise.all(readOnly).then((names) => names.flat()),
  };
  const memory = await allAtOnce(before, (kind) => kind.readSql(task, look, before));
  const user = (await look.user) ?? before.sql?.user;
  const { answered } = session;
  return { ...memory, sql: { asOf, answered, user }, answeredAt: answered ? asOf : before.answeredAt };
}

/** A check that has no next one waits a little and looks once more, if a kind has a doubt that this would settle. */
export async function lookAgainIfInDoubt(task: Task, memory: Memory, resumedAt: Instant | undefined): Promise<Memory> {
  const doubts = task.policy.hasNextCheck ? [] : ALL_KINDS.flatMap((kind) => kind.secondLook?.(task, memory) ?? []);
  if (doubts.length === 0) return memory;
  await task.probe.runtime.sleep(Math.max(...doubts.map((each) => each.afterMs)));
  return lookWithSql(
    task,
    withChanges(
      memory,
      doubts.map((each) => each.changes),
    ),
    resumedAt,
  );
}
