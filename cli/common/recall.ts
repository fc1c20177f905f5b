// Gives a command what a deployed stack knows of a warehouse, where there is one.
import { type Command, Option } from 'commander';
import type { Runtime } from '../../shared/aws/runtime.ts';
import { messageOf, UsageError } from '../../shared/core/errors.ts';
import { DEFAULT_STAGE } from '../../shared/core/names.ts';
import { NO_OPERATOR_ACTIONS, type OperatorActions } from '../../shared/core/operator-actions.ts';
import type { ShardStore } from '../../shared/core/shard-store.ts';
import { printable } from '../../shared/core/text.ts';
import type { Warehouse } from '../../shared/core/warehouse.ts';
import { emptyState, type WarehouseState } from '../../shared/feeds/kinds.ts';
import { loadWatchState } from '../../shared/store/watch-state.ts';
import type { CallerRuntime } from './context.ts';
import { describeStackElsewhere } from './places.ts';
import { type TargetOptions, withTargetOptions } from './target.ts';
import type { Terminal } from './terminal.ts';

export interface Remembered {
  state: WarehouseState;
  operatorActions: OperatorActions;
  shards?: ShardStore;
  /** Missing where no stack has been heard. */
  stage?: string;
}

export const nothingRemembered = (): Remembered => ({ state: emptyState(), operatorActions: NO_OPERATOR_ACTIONS });

export function withLookOptions(command: Command): Command {
  return withTargetOptions(command)
    .option(
      '--stage <name>',
      `the stack whose memory and acknowledgements to use (default: ${DEFAULT_STAGE}, if deployed)`,
    )
    .addOption(new Option('--no-stage', 'use no deployed stack'));
}

/** A stage that was asked for by name must be there. The default need not be, nor need it watch this warehouse. */
export async function recall(
  terminal: Terminal,
  runtime: Runtime & Pick<CallerRuntime, 'visitingFrom'>,
  warehouse: Warehouse,
  { stage }: TargetOptions,
): Promise<Remembered> {
  if (stage === false) return nothingRemembered();
  if (runtime.visitingFrom) {
    terminal.err(
      `${describeStackElsewhere(runtime)}, so this goes by Redshift's seven days alone, as --no-stage does.`,
    );
    return nothingRemembered();
  }
  if (stage !== undefined) return { ...(await loadWatchState(runtime, stage, warehouse)), stage };
  try {
    const remembered = await loadWatchState(runtime, DEFAULT_STAGE, warehouse);
    return remembered.state.statusRead || remembered.state.lostAt
      ? { ...remembered, stage: DEFAULT_STAGE }
      : nothingRemembered();
  } catch (error) {
    const why = `Stage ${DEFAULT_STAGE} could not be read, so this goes by Redshift's seven days alone, as --no-stage does.`;
    if (!(error instanceof UsageError)) terminal.err(printable(`${why} ${messageOf(error)}`));
    return nothingRemembered();
  }
}
