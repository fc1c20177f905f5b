import type { CommandTarget } from '../../core/command-line.ts';
import type { FreeMetrics } from '../../core/facts.ts';
import type { Reading } from '../../core/reading.ts';
import type { Instant } from '../../core/time.ts';
import type { CommonState } from './state.ts';
import type { WatchRules } from './watched.ts';

/** All that the rules are given. */
export interface RuleContext<State extends CommonState = CommonState> extends CommandTarget, WatchRules {
  now: Instant;

  state: State;

  metrics?: Reading<FreeMetrics>;
  /** The stall and lag clocks run from here, after a pause or a maintenance window. */
  resumedAt?: Instant;
  /** The database user, as far as it is known, for the GRANT that is offered as a cure. */
  databaseUser: string;
}
