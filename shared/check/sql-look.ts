import { openSession } from '../aws/data-api.ts';
import { whoAmI } from '../aws/database-user.ts';
import { known } from '../core/reading.ts';
import type { Instant } from '../core/time.ts';
import type { CheckContext, SqlLook } from '../feeds/interface/check-context.ts';
import { ALL_KINDS, type WarehouseState } from '../feeds/kinds.ts';
import { allAtOnce, withChanges } from './each-kind.ts';

/** Sends the statements of all kinds of feed in one burst, and remembers what they say. */
export async function lookWithSql(
  check: CheckContext,
  before: WarehouseState,
  resumedAt: Instant | undefined,
): Promise<WarehouseState> {
  const asOf = check.aws.runtime.now();
  const session = openSession(check.aws, check.settings, before.warehouse);
  const readOnly = ALL_KINDS.map((kind) => kind.readOnlyDatabases?.(session, before) ?? []);
  const look: SqlLook = {
    session,
    asOf,
    resumedAt,
    user: session.run(whoAmI).then((reading) => known(reading)?.[0]),
    readOnlyDatabases: Promise.all(readOnly).then((names) => names.flat()),
  };
  const state = await allAtOnce(before, (kind) => kind.readSql(check, look, before));
  const user = (await look.user) ?? before.sql?.user;
  const { answered } = session;
  return { ...state, sql: { asOf, answered, user }, answeredAt: answered ? asOf : before.answeredAt };
}

/** A check that has no next one waits a little and looks once more, if a kind has a doubt that this would settle. */
export async function lookAgainIfInDoubt(
  check: CheckContext,
  state: WarehouseState,
  resumedAt: Instant | undefined,
): Promise<WarehouseState> {
  const doubts = check.policy.hasNextCheck ? [] : ALL_KINDS.flatMap((kind) => kind.secondLook?.(check, state) ?? []);
  if (doubts.length === 0) return state;
  await check.aws.runtime.sleep(Math.max(...doubts.map((each) => each.afterMs)));
  return lookWithSql(
    check,
    withChanges(
      state,
      doubts.map((each) => each.changes),
    ),
    resumedAt,
  );
}
