import { openSession } from '../aws/data-api.ts';
import { whoAmI } from '../aws/database-user.ts';
import { loadTime } from '../aws/load-time.ts';
import { known } from '../core/reading.ts';
import { DAY_MS, type Instant } from '../core/time.ts';
import type { CheckContext, SqlLook } from '../feeds/interface/check-context.ts';
import { ALL_KINDS, type WarehouseState } from '../feeds/kinds.ts';
import type { SqlBudget } from '../sql-budget/sql-budget.ts';
import { allAtOnce, withChanges } from './each-kind.ts';

/** Asked once a day. A history of less than a day counts as a day's, and a refusal leaves the last answer standing. */
async function readLoadTime(
  { policy, aws }: CheckContext,
  { session, asOf }: SqlLook,
  before: SqlBudget['loadTime'],
): Promise<SqlBudget['loadTime']> {
  const isFresh = before?.minutesPerDay && asOf - before.asOf < DAY_MS;
  if (!policy.sizesBudget || aws.place.kind !== 'workgroup' || isFresh) return before;
  const [row] = known(await session.run(loadTime)) ?? [];
  if (!row) return session.answered ? { ...before, asOf } : before;
  const days = (asOf - (row.firstAt ?? asOf)) / DAY_MS;
  const minutesPerDay = row.billedSeconds / 60 / Math.max(1, days);
  // A restore may have wiped the history, and a few hours of it say less than the last answer.
  const isPartOfDay = row.firstAt !== undefined && days < 1;
  return { minutesPerDay: isPartOfDay ? Math.max(minutesPerDay, before?.minutesPerDay ?? 0) : minutesPerDay, asOf };
}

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
  const [state, loadTimeRead] = await Promise.all([
    allAtOnce(before, (kind) => kind.readSql(check, look, before)),
    readLoadTime(check, look, before.sqlBudget.loadTime),
  ]);
  const user = (await look.user) ?? before.sql?.user;
  const { answered } = session;
  const sqlBudget = { ...state.sqlBudget, loadTime: loadTimeRead };
  const filledTables = ALL_KINDS.flatMap((kind) => kind.tablesFilled?.(state) ?? []);
  return {
    ...state,
    filledTables,
    sqlBudget,
    sql: { asOf, answered, user },
    answeredAt: answered ? asOf : before.answeredAt,
  };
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
