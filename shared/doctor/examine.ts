// Tries all that a check needs of one warehouse. This folder has what `doctor` does, as the caller and in the stack.
import { type AwsCall, withAwsCall } from '../aws/call.ts';
import { openSession, type SqlSession } from '../aws/data-api.ts';
import type { Runtime } from '../aws/runtime.ts';
import { readWarehouseStatus } from '../aws/warehouse-status.ts';
import { runCheck } from '../check/check.ts';
import { rememberWarehouse } from '../check/read-free.ts';
import type { Settings } from '../config/settings.ts';
import { type Diagnostic, diagnosticOfFailure } from '../core/diagnostic.ts';
import type { WarehouseFacts } from '../core/facts.ts';
import { GRANT_CURE, grantStatement } from '../core/grant.ts';
import { NO_OPERATOR_ACTIONS } from '../core/operator-actions.ts';
import { type Reading, readFailureOf } from '../core/reading.ts';
import type { Instant } from '../core/time.ts';
import type { Warehouse } from '../core/warehouse.ts';
import { ON_DEMAND } from '../feeds/interface/read-policy.ts';
import { ALL_KINDS, emptyState, type WarehouseState } from '../feeds/kinds.ts';
import { compareSources, nearLimits } from './compare.ts';
import { trySignIn, trySlowStatementCalls } from './data-api.ts';
import { tryControlPlane } from './permissions.ts';
import { tryStatements } from './statements.ts';

export interface Examination {
  trials: Diagnostic[];
  /** What could be learned of the warehouse. */
  state: WarehouseState;
}

export const STATUS_DIAGNOSTIC = "the warehouse's status";

function diagnoseStatus(status: Reading<WarehouseFacts>): Diagnostic {
  if (status.state === 'blind') return diagnosticOfFailure(STATUS_DIAGNOSTIC, status);
  const { condition, status: detail } = status.value;
  if (condition === 'available') return { name: STATUS_DIAGNOSTIC, verdict: 'pass', detail };
  if (condition === 'gone')
    return { name: STATUS_DIAGNOSTIC, verdict: 'fail', detail, cure: 'Check its name and Region.' };
  return { name: STATUS_DIAGNOSTIC, verdict: 'unknown', detail, cure: 'Run this again when it is available.' };
}

/** All at once, so that a Serverless workgroup bills one minute for it. */
async function examineSql(session: SqlSession, settings: Settings): Promise<Examination> {
  const { aws } = session;
  const { runtime, place: warehouse, deadline } = aws;
  const blank = { state: emptyState(), operatorActions: NO_OPERATOR_ACTIONS };
  const check = runCheck(runtime, { ...blank, warehouse, settings, deadline, policy: ON_DEMAND });
  const checked = check.then(({ state }) => state);
  const [state, calls, statements] = await Promise.all([
    checked,
    trySlowStatementCalls(session),
    tryStatements(session, settings, checked),
  ]);
  const [limits, ...ofKinds] = await Promise.all([
    nearLimits(session, state),
    ...ALL_KINDS.map((kind) => kind.doctor.diagnose?.(aws, state) ?? []),
  ]);
  const told = new Set(statements.map((each) => each.detail));
  const trials = [
    ...calls,
    ...statements,
    ...compareSources(state, settings).filter((each) => !told.has(each.detail)),
    ...ofKinds.flat(),
    ...limits,
  ];
  const user = state.sql?.user?.name;
  const withGrant = (each: Diagnostic) =>
    user && each.cure === GRANT_CURE ? { ...each, commands: [grantStatement(user)] } : each;
  return { state, trials: trials.map(withGrant) };
}

async function examine(aws: AwsCall, settings: Settings): Promise<Examination> {
  const status = await readWarehouseStatus(aws);
  const state = rememberWarehouse(emptyState(), status);
  const trials = [diagnoseStatus(status)];
  if (readFailureOf(status)?.unreachable || state.warehouse?.condition === 'gone') return { trials, state };

  trials.push(...(await tryControlPlane(aws, state.warehouse?.namespaceArn)));
  if (state.warehouse?.condition === 'down') return { trials, state };
  const session = openSession(aws, settings, state.warehouse);
  const signIn = await trySignIn(session);
  if (signIn.verdict !== 'pass') return { trials: [...trials, signIn], state };

  const ofSql = await examineSql(session, settings);
  return { trials: [...trials, signIn, ...ofSql.trials], state: ofSql.state };
}

/** Tries all that a check of one warehouse may need, as whoever `runtime` is. It stores nothing. */
export function examineWarehouse(
  runtime: Runtime,
  warehouse: Warehouse,
  settings: Settings,
  deadline: Instant,
): Promise<Examination> {
  return withAwsCall(runtime, warehouse, deadline, (aws) => examine(aws, settings));
}
