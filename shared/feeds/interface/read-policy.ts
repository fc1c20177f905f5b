// How far a check reads. The schedule, `check` and an audit run the same code, and differ only in these.
import { HISTORY_KEPT_MS, LIMITS, type Limits } from '../../core/limits.ts';

export interface ReadPolicy {
  /** SQL needs a reason and a place in the budget, so the free signals are read first, to find one. */
  budgetsSql: boolean;
  /** It asks what the workgroup spends on its own loads, which the default budget follows. */
  sizesBudget: boolean;
  /** The state is stored, and a later check goes on from where this one stops. */
  hasNextCheck: boolean;
  /** It reads the archive and all of the load history too, so that it can show every file. */
  readsAllFiles: boolean;
  /** Which objects out of scope get an entry. With `none`, and no stack, settled files' loads are not read either. */
  outOfScopeKept: 'none' | 'data' | 'all';
  /** How old a restore may be, and still be followed when only a cluster's status tells of it. */
  restoreLookBackMs: number;
  /** The latest restore is judged as it stands now, without waiting, and whatever was concluded before. */
  judgesRestoreAfresh: boolean;
  /** Multiplies the limits on rows and on open files. */
  limitFactor: number;
  /** For each prefix. */
  mostListCalls: number;
}

export const SCHEDULED: ReadPolicy = {
  budgetsSql: true,
  sizesBudget: true,
  hasNextCheck: true,
  readsAllFiles: false,
  outOfScopeKept: 'data',
  restoreLookBackMs: HISTORY_KEPT_MS,
  judgesRestoreAfresh: false,
  limitFactor: 1,
  mostListCalls: 50,
};

export const ON_DEMAND: ReadPolicy = {
  ...SCHEDULED,
  budgetsSql: false,
  sizesBudget: false,
  hasNextCheck: false,
  outOfScopeKept: 'none',
  restoreLookBackMs: -Infinity,
};

/** An audit runs on somebody's own machine, and may take minutes. */
export const AUDIT: ReadPolicy = {
  ...ON_DEMAND,
  readsAllFiles: true,
  outOfScopeKept: 'all',
  restoreLookBackMs: Infinity,
  judgesRestoreAfresh: true,
  limitFactor: 10,
  mostListCalls: 1000,
};

export function limitsUnder({ hasNextCheck, limitFactor }: ReadPolicy, smaller?: Partial<Limits>): Limits {
  const limits = { ...LIMITS, ...smaller };
  const rows = Math.min(limits.rowsPerStatement, hasNextCheck ? limits.rowsPerScheduledStatement : Infinity);
  return { ...limits, rowsPerStatement: rows * limitFactor, openFiles: limits.openFiles * limitFactor };
}
