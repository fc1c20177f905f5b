import { originOf } from '../config/settings.ts';
import type { CheckContext } from '../feeds/interface/check-context.ts';
import type { RuleContext } from '../feeds/interface/context.ts';
import type { WarehouseState } from '../feeds/kinds.ts';

export function ruleContextOf(
  { aws, settings, operatorActions, stage, typed }: CheckContext,
  state: WarehouseState,
): RuleContext<WarehouseState> {
  return {
    now: aws.runtime.now(),
    warehouse: aws.place,
    settings,
    stage,
    origin: originOf(aws.runtime, aws.place, typed),
    state,
    operatorActions,
    databaseUser: state.sql?.user?.name ?? settings.dbUser ?? 'IAMR:<role name>',
  };
}
