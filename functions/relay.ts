import type { EventBridgeEvent } from 'aws-lambda';
import { MONITOR_ALARMS, type MonitorAlarm } from '../shared/alerts/cloudwatch/monitor-alarms.ts';
import { type AlarmChange, alarmMessage } from '../shared/alerts/slack/alarm-message.ts';
import { postToSlack } from '../shared/alerts/slack/post.ts';
import { type Handler, inLambda } from '../shared/app/lambda.ts';
import { type Runtime, stageOf } from '../shared/aws/runtime.ts';
import { alertDestinations } from '../shared/config/settings.ts';
import { messageOf } from '../shared/core/errors.ts';
import { alarmPrefix } from '../shared/core/names.ts';
import { SECOND_MS } from '../shared/core/time.ts';
import { type Key, openTable } from '../shared/store/table.ts';

const TABLE_PATIENCE_MS = 5 * SECOND_MS;
/** Over before Lambda tries a failed invocation again, a minute later. */
const CLAIM_MS = 50 * SECOND_MS;

type State = { value: string; timestamp: string };
type AlarmEvent = EventBridgeEvent<string, { alarmName: string; state: State; previousState?: State }>;

function changeOf({ detail }: AlarmEvent, stage: string): AlarmChange | undefined {
  const alarm = detail.alarmName.replace(alarmPrefix(stage, 'monitor'), '') as MonitorAlarm;
  const firing = detail.state.value === 'ALARM';
  // A new alarm's first OK is no recovery, and Slack has already heard of a problem that lacks an alarm.
  const recovered = detail.state.value === 'OK' && detail.previousState?.value === 'ALARM';
  if (!Object.hasOwn(MONITOR_ALARMS, alarm) || alarm === 'unalarmed' || !(firing || recovered)) return undefined;
  return { alarm, firing, at: Date.parse(detail.state.timestamp) };
}

/** The table only stops repeats, and may be the very thing that is down. */
function tryTable<Value>(runtime: Runtime, call: Promise<Value>): Promise<Value | undefined> {
  return new Promise((resolve) => {
    function carryOn(error: unknown): void {
      runtime.log.warn('Relaying without the table', { error: messageOf(error) });
      resolve(undefined);
    }
    const timer = runtime.after(TABLE_PATIENCE_MS, () => carryOn('It did not answer in time.'));
    call.then(resolve, carryOn).finally(timer.cancel);
  });
}

/** Gives whether another try is worthwhile. */
async function relayTo(runtime: Runtime, destination: string, change: AlarmChange, owner: string): Promise<boolean> {
  const { home, config } = runtime;
  const stage = stageOf(runtime);
  const table = openTable(runtime, stage);
  const key: Key = ['relayed', `${change.alarm} ${destination}`];
  const last = await tryTable(runtime, table.get<AlarmChange>(key));
  if (last && last.at >= change.at) return false;
  // EventBridge can deliver an event twice at once, and then neither copy finds a receipt.
  const claim = { task: String(change.at), owner, until: runtime.now() + CLAIM_MS };
  if ((await tryTable(runtime, table.claim(['relaying', key[1]], claim))) === false) return false;

  const failure = await postToSlack(runtime, destination, alarmMessage(change, { home, config, stage }));
  if (failure) runtime.log.warn('Slack did not take a message', { destination, ...failure });
  else await tryTable(runtime, table.put(key, change));
  return failure !== undefined && !failure.permanent;
}

export function createHandler(runtime: Runtime): Handler<AlarmEvent> {
  return async (event, { awsRequestId }) => {
    const change = changeOf(event, stageOf(runtime));
    if (!change) return;
    const { webhookParameter } = runtime.config.slack;
    // When it is Slack that fails, the default destination may be the broken one.
    const destinations =
      webhookParameter && change.alarm !== 'slack' ? [webhookParameter] : alertDestinations(runtime.config);
    const retry = await Promise.all(destinations.map((each) => relayTo(runtime, each, change, awsRequestId)));
    if (retry.includes(true)) throw new Error('Slack is not answering. Lambda tries twice more.');
  };
}

export const handler: Handler<AlarmEvent> = inLambda(createHandler);
