import { type Probe, withProbe } from '../aws/call.ts';
import { openSession, type SqlSession } from '../aws/data-api.ts';
import type { Runtime } from '../aws/runtime.ts';
import { readWarehouseStatus } from '../aws/warehouse-status.ts';
import { runCheck } from '../check/check.ts';
import { rememberWarehouse } from '../check/read-free.ts';
import type { Settings } from '../config/settings.ts';
import { blindTrial, type Trial } from '../core/diagnostic.ts';
import type { WarehouseFacts } from '../core/facts.ts';
import { GRANT_CURE, grantStatement } from '../core/grant.ts';
import { NO_DECISIONS } from '../core/operator-actions.ts';
import { blindnessOf, type Reading } from '../core/reading.ts';
import type { Instant } from '../core/time.ts';
import type { Warehouse } from '../core/warehouse.ts';
import { ON_DEMAND } from '../feeds/interface/read-policy.ts';
import { ALL_KINDS, emptyMemory, type Memory } from '../feeds/kinds.ts';
import { compareSources, nearLimits } from './compare.ts';
import { trySignIn, trySlowStatementCalls } from './data-api.ts';
import { tryControlPlane } from './permissions.ts';
import { tryStatements } from './statements.ts';

export interface Examination {
  trials: Trial[];
  /** What could be learned of the warehouse. */
  memory: Memory;
}

export const STATUS_TRIAL = "the warehouse's status";

function statusTrial(status: Reading<WarehouseFacts>): Trial {
  if (status.state === 'blind') return blindTrial(STATUS_TRIAL, status);
  const { condition, status: detail } = status.value;
  if (condition === 'available') return { name: STATUS_TRIAL, verdict: 'pass', detail };
  if (condition === 'gone') return { name: STATUS_TRIAL, verdict: 'fail', detail, cure: 'Check its name and Region.' };
  return { name: STATUS_TRIAL, verdict: 'unknown', detail, cure: 'Run this again when it is available.' };
}

/** All at once, so that a Serverless workgroup bills one minute for it. */
async function examineSql(session: SqlSession, settings: Settings): Promise<Examination> {
  const { probe } = session;
  const { runtime, place: warehouse, deadline } = probe;
  const blank = { memory: emptyMemory(), decisions: NO_DECISIONS };
  const check = runCheck(runtime, { ...blank, warehouse, settings, deadline, policy: ON_DEMAND });
  const checked = check.then(({ memory }) => memory);
  const [memory, calls, statements] = await Promise.all([
    checked,
    trySlowStatementCalls(session),
    tryStatements(session, settings, checked),
  ]);
  const [limits, ...ofKinds] = await Promise.all([
    nearLimits(session, memory),
    ...ALL_KINDS.map((kind) => kind.doctor.diagnose?.(probe, memory) ?? []),
  ]);
  const told = new Set(statements.map((each) => each.detail));
  const trials = [
    ...calls,
    ...statements,
    ...compareSources(memory, settings).filter((each) => !told.has(each.detail)),
    ...ofKinds.flat(),
    ...limits,
  ];
  const user = memory.sql?.user?.name;
  const withGrant = (each: Trial) =>
    user && each.cure === GRANT_CURE ? { ...each, commands: [grantStatement(user)] } : each;
  return { memory, trials: trials.map(withGrant) };
}

async function examine(probe: Probe, settings: Settings): Promise<Examination> {
  const status = await readWarehouseStatus(probe);
  const memory = rememberWarehouse(emptyMemory(), status);
  const trials = [statusTrial(status)];
  if (blindnessOf(status)?.unreachable || memory.warehouse?.condition === 'gone') return { trials, memory };

  trials.push(...(await tryControlPlane(probe, memory.warehouse?.namespaceArn)));
  if (memory.warehouse?.condition === 'down') return { trials, memory };
  const session = openSession(probe, settings, memory.warehouse);
  const signIn = await trySignIn(session);
  if (signIn.verdict !== 'pass') return { trials: [...trials, signIn], memory };

  const ofSql = await examineSql(session, settings);
  return { trials: [...trials, signIn, ...ofSql.trials], memory: ofSql.memory };
}

/** Tries all that a check of one warehouse may need, as whoever `runtime` is. It stores nothing. */
export function examineWarehouse(
  runtime: Runtime,
  warehouse: Warehouse,
  settings: Settings,
  deadline: Instant,
): Promise<Examination> {
  return withProbe(runtime, warehouse, deadline, (probe) => examine(probe, settings));
}
