import { CloudTrailClient, LookupEventsCommand } from '@aws-sdk/client-cloudtrail';
import { tryCall, withProbe } from '../aws/call.ts';
import type { Runtime } from '../aws/runtime.ts';
import { optional, type Trial } from '../core/diagnostic.ts';
import { MINUTE_MS } from '../core/time.ts';
import type { Place } from '../core/warehouse.ts';

/** Apart from the other permissions, since the check function neither has this one nor bundles its client. */
export function tryTrail(runtime: Runtime, place: Place): Promise<Trial> {
  return withProbe(runtime, place, runtime.now() + MINUTE_MS, async (probe) => {
    const command = new LookupEventsCommand({ MaxResults: 1 });
    const lookUp = () => runtime.client(CloudTrailClient, place).send(command, probe.options);
    return optional(
      await tryCall(probe, 'cloudtrail:LookupEvents', lookUp),
      '`restore verify` finds restores with it.',
    );
  });
}
