// All that the rest of the product asks of a kind of feed. Each kind is one folder that fills this in.

import type { AwsCall } from '../../aws/call.ts';
import type { SqlSession } from '../../aws/data-api.ts';
import type { PolicyStatement, Scope } from '../../aws/iam.ts';
import type { Statement } from '../../aws/statement.ts';
import type { WarehouseConfig } from '../../config/schema.ts';
import type { Settings } from '../../config/settings.ts';
import type { Code, Severity } from '../../core/catalogue.ts';
import type { Diagnostic } from '../../core/diagnostic.ts';
import type { IntegrationFacts, KnownIntegration } from '../../core/facts.ts';
import type { Assessment, Evidence, Finding } from '../../core/finding.ts';
import type { Acknowledgement } from '../../core/operator-actions.ts';
import type { Blind, ReadStatus } from '../../core/reading.ts';
import type { FeedReport } from '../../core/report.ts';
import type { Tallies } from '../../core/tally.ts';
import type { Instant } from '../../core/time.ts';
import type { Restore } from '../../restore/restore.ts';
import type { RestoreResult } from '../../restore/result.ts';
import type { Suspicion } from '../../sql-budget/sql-budget.ts';
import type { CheckContext, CheckScope, SqlLook } from './check-context.ts';
import type { RuleContext } from './context.ts';
import type { Followed, WaitRequest } from './landing.ts';
import type { RestoreContext } from './restore-context.ts';
import type { CommonState } from './state.ts';
import type { Watched, WatchRules } from './watched.ts';

export type AssessedFeed = Omit<FeedReport, 'status'> & { assessments: Assessment[] };

/** What a kind makes of the free signals, for the decision on SQL. */
export interface FreeSignals {
  suspicions: Suspicion[];
  /** Whether something has arrived that has had time to load, so that a look would settle it. */
  hasDelivery?: boolean;
  /** When its feeds have had deliveries, as far back as is known. */
  deliveryTimes?: Instant[][];
  /** Whether one of its feeds could break without any free signal. */
  isUnwatched?: boolean;
}

export interface TallyRequest {
  /** What came before this may be in the history already, whatever the state says. */
  countsFrom: Instant;
  now: Instant;
  /** Checks that are further apart than this have left a span unseen. */
  longestGapMs: number;
}

export interface Tallied<State> {
  changes: Partial<State>;
  tallies: Tallies;
}

/**
 * `State` is the common state with the kind's own keys. A step gives back the keys that it has changed, or all of them.
 * The steps are in the order of a check, and only those that take a `CheckContext` may read anything.
 */
export interface FeedKind<State extends CommonState> {
  /** As in a sentence, such as `auto-copy`. */
  title: string;
  empty: Omit<State, keyof CommonState>;
  /** What its reads need, beyond the control plane, the metrics and the Data API. */
  permissions?(scope: Scope, warehouse: Partial<WarehouseConfig>): PolicyStatement[];

  /** Reads what costs no SQL. It is called only under a policy that `budgetsSql`. */
  readFree?(check: CheckContext, state: State): Promise<Partial<State>>;
  /** Whether AWS's counts of loads could tell it anything now. Each metric that is read is billed. */
  needsLoadCounts?(state: State): boolean;
  takeMetrics?(context: RuleContext<State>): Partial<State>;
  /** Brings its state into line with the configuration, the operators' actions and the restores. */
  prepare?(check: CheckContext, state: State): Promise<Partial<State>>;
  suspect(context: RuleContext<State>): FreeSignals;

  readOnlyDatabases?(session: SqlSession, state: State): Promise<string[]>;
  /** All kinds read at once, so this changes none of the common keys. Nor does `readFree`. */
  readSql(check: CheckContext, look: SqlLook, state: State): Promise<Partial<State>>;
  /** For a check with no next one: a doubt that another look, after a short wait, would settle. */
  secondLook?(scope: CheckScope, state: State): { changes: Partial<State>; afterMs: number } | undefined;
  /** Notes what the free signals said when SQL answered, so that the same is no reason for another look. */
  noteAnswer?(context: RuleContext<State>): Partial<State>;
  /** What no earlier check has counted for the history, and the changes that keep it from being counted again. */
  tally(scope: CheckScope, state: State, request: TallyRequest): Tallied<State>;
  /** The last change before the state is judged and stored. */
  finish?(check: CheckContext, state: State): Promise<Partial<State>>;

  /** The tables that its feeds fill, as `database.schema.table`. */
  tablesFilled?(state: State): string[];
  /** The names of the shards that its state needs. All others are removed. */
  shardsInUse?(state: State): string[];
  watched(state: State, rules: WatchRules): Watched<{ name: string }>;
  assess(context: RuleContext<State>): AssessedFeed[];
  /** The latest reading of the list of its feeds. */
  listRead(state: State): ReadStatus | undefined;
  withListUnread(state: State, failure: Blind): Partial<State>;
  /** The latest readings of the other views that its feeds depend on. */
  viewsRead(state: State): (ReadStatus | undefined)[];
  /** For each code that it may suspect, the readings that could bear the suspicion out. */
  evidenceFor(state: State): Partial<Record<Code, Evidence>>;

  integration?: IntegrationRules<State>;
  /** Straight after a look, for each of its feeds that the name stands for. */
  landings(check: CheckContext, context: RuleContext<State>, request: WaitRequest): Promise<Followed[]>;
  restore: RestoreRules<State>;
  doctor: DoctorRules<State>;
}

/** For a kind whose data comes through an integration. */
export interface IntegrationRules<State extends CommonState> {
  carries(integration: IntegrationFacts): boolean;
  /** What follows the advice to create a failed integration again. */
  afterRecreating: string;
  /** Where problems of its feeds account for all the integration's errors, it is only as severe as they are. */
  severityOfErrors?(context: RuleContext<State>, integration: KnownIntegration): Severity | 'ignored' | undefined;
  /** Whether it is stuck in a way that its status does not show. `listed` is the reading of that status. */
  stuckInWarehouse?(
    context: RuleContext<State>,
    integration: KnownIntegration,
    listed: ReadStatus | undefined,
  ): Assessment;
}

export type RestoreAdvice = Pick<Finding, 'summary' | 'evidence' | 'nextStep'>;

export interface RestoreRules<State extends CommonState> {
  /** What a restore that began now would do to each feed. */
  predict(context: RestoreContext<State>): RestoreResult[];
  /** What the restore has done to each feed. */
  verify(context: RestoreContext<State>): RestoreResult[];
  /** For a kind that gets no verdict, since nothing loads its data again: what a person has to load. */
  advise?(context: RestoreContext<State>): RestoreAdvice | undefined;
  /** What `restore plan --save` keeps. */
  inventory(state: State): Partial<State>;
  watchedUntil?(state: State): Restore['watchedUntil'];
  /** Adds to a look what `verify` needs beyond it. */
  read?(check: CheckContext, state: State, restore: Restore): Promise<Partial<State>>;
  /** Applies an acknowledgement of the verdict. */
  accept?(scope: CheckScope, state: State, restore: Restore, ack: Acknowledgement): Partial<State>;
  /** The failures in an earlier verdict that still stand, though the `fresh` results cannot show them. */
  stillFailing?(context: RestoreContext<State>, earlier: RestoreResult[], fresh: RestoreResult[]): RestoreResult[];
  /** Whether the result's feed still lacks data that some restore undid. */
  lacksData?(state: State, result: RestoreResult): boolean;
  /** For a result that awaits a delivery: whether one has come, and has had time to load. */
  hasNewDelivery?(state: State, result: RestoreResult, now: Instant): boolean;
}

export interface DoctorRules<State extends CommonState> {
  /** Every statement that it can send, with each of its optional clauses. A test keeps this list whole. */
  statements(settings: Settings, now: Instant): Statement<unknown>[];
  /** What the monitor loses without a statement that it can do without. */
  lossWithout?(statement: Statement<unknown>, state: State, settings: Settings): string | undefined;
  /** What a check saw, such as `1 S3 integration, 3 jobs`. */
  describe(state: State): string;
  /** Whatever else there is to try. */
  diagnose?(aws: AwsCall, state: State): Promise<Diagnostic[]>;
  quotas(session: SqlSession, state: State): Promise<[used: number, limit: number, what: string][]>;
}
