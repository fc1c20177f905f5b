import { CloudTrailClient, LookupEventsCommand } from '@aws-sdk/client-cloudtrail';
import { tryCall, withAwsCall } from '../aws/call.ts';
import type { Runtime } from '../aws/runtime.ts';
import { type Diagnostic, optional } from '../core/diagnostic.ts';
import { MINUTE_MS } from '../core/time.ts';
import type { Place } from '../core/warehouse.ts';

/** Apart from the other permissions, since the check function neither has this one nor bundles its client. */
export function tryTrail(runtime: Runtime, place: Place): Promise<Diagnostic> {
  return withAwsCall(runtime, place, runtime.now() + MINUTE_MS, async (aws) => {
    const command = new LookupEventsCommand({ MaxResults: 1 });
    const lookUp = () => runtime.client(CloudTrailClient, place).send(command, aws.options);
    return optional(await tryCall(aws, 'cloudtrail:LookupEvents', lookUp), '`restore verify` finds restores with it.');
  });
}
