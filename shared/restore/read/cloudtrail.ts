// Finds restores in CloudTrail's event history. This folder has all that is read from AWS about restores.
import { CloudTrailClient, type Event, paginateLookupEvents } from '@aws-sdk/client-cloudtrail';
import { type AwsCall, failedCall } from '../../aws/call.ts';
import { type Reading, seen } from '../../core/reading.ts';
import { type Instant, SECOND_MS, toDate } from '../../core/time.ts';
import type { Place } from '../../core/warehouse.ts';
import { type AddressedSignal, signalOfCall } from '../signals.ts';

/** CloudTrail's limit, for each account and Region. */
const LOOKUPS_PER_SECOND = 2;
const MAX_PAGES_PER_NAME = 20;

function signalOf({ CloudTrailEvent = '{}', EventTime }: Event): AddressedSignal[] {
  const found = EventTime && signalOfCall(JSON.parse(CloudTrailEvent), EventTime.getTime());
  return found ? [found] : [];
}

/** The accepted restore calls in CloudTrail's event history. Asking by name keeps other calls out of the pages. */
export async function readRestoreCalls(
  { runtime, place, options }: AwsCall<Place>,
  eventNames: string[],
  since: Instant,
): Promise<Reading<AddressedSignal[]>> {
  const client = runtime.client(CloudTrailClient, place);
  const asOf = runtime.now();
  const signals: AddressedSignal[] = [];
  let [lookups, isCut] = [0, false];
  const pace = () => lookups > 0 && lookups % LOOKUPS_PER_SECOND === 0 && runtime.sleep(SECOND_MS);
  try {
    for (const AttributeValue of eventNames) {
      const input = {
        LookupAttributes: [{ AttributeKey: 'EventName' as const, AttributeValue }],
        StartTime: toDate(since),
      };
      const lastPage = lookups + MAX_PAGES_PER_NAME;
      await pace();
      for await (const { Events = [], NextToken } of paginateLookupEvents({ client }, input, options)) {
        lookups++;
        signals.push(...Events.flatMap(signalOf));
        if (!NextToken) break;
        isCut ||= lookups >= lastPage;
        if (lookups >= lastPage) break;
        await pace();
      }
    }
  } catch (error) {
    return failedCall('cloudtrail:LookupEvents', error, place);
  }
  const cause = `CloudTrail holds over ${MAX_PAGES_PER_NAME} pages of restore calls, and only the newest were read.`;
  return seen(signals, asOf, isCut ? { cause, cure: 'Find out what calls restore so often.' } : undefined);
}
