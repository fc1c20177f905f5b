import pMap from 'p-map';
import type { SqlSession } from '../aws/data-api.ts';
import { whoAmI } from '../aws/database-user.ts';
import { loadTime } from '../aws/load-time.ts';
import type { Statement } from '../aws/statement.ts';
import type { Settings } from '../config/settings.ts';
import { type Diagnostic, diagnosticOf, optional } from '../core/diagnostic.ts';
import { known } from '../core/reading.ts';
import { count } from '../core/text.ts';
import type { Instant } from '../core/time.ts';
import { ALL_KINDS, type WarehouseState } from '../feeds/kinds.ts';

/** Every statement that the product can send. */
export function everyStatement(settings: Settings, now: Instant): Statement<unknown>[] {
  return [whoAmI, loadTime, ...ALL_KINDS.flatMap((kind) => kind.doctor.statements(settings, now))];
}

function lossWithout(statement: Statement<unknown>, state: WarehouseState, settings: Settings): string | undefined {
  return ALL_KINDS.map((kind) => kind.doctor.lossWithout?.(statement, state, settings)).find(Boolean);
}

/** `checked` is the state from a check that runs at the same time. */
export function tryStatements(
  session: SqlSession,
  settings: Settings,
  checked: Promise<WarehouseState>,
): Promise<Diagnostic[]> {
  async function tryStatement(statement: Statement<unknown>): Promise<Diagnostic> {
    const reading = await session.run(statement);
    const detail = `${statement.views}, ${count(known(reading)?.length ?? 0, 'row')}`;
    const diagnostic = diagnosticOf(`SQL ${statement.name}`, reading, detail);
    const loss = reading.state === 'blind' && lossWithout(statement, await checked, settings);
    return loss ? optional(diagnostic, loss) : diagnostic;
  }
  return pMap(everyStatement(settings, session.aws.runtime.now()), tryStatement, { concurrency: 6 });
}
