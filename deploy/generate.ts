import type { Config } from '../shared/config/schema.ts';
import { CONCURRENT_CHECKS } from '../shared/core/limits.ts';
import { MINUTE_MS } from '../shared/core/time.ts';
import { cleanup, monitorAlarms, subscriptions } from './alarms.ts';
import { type Resources, withSubstitutions } from './cloudformation.ts';
import { dashboard } from './dashboard.ts';
import { forwardingPermission } from './member.ts';
import { rolePolicies } from './policies.ts';

export interface Generated {
  scheduleMinutes: number;
  concurrentChecks: number;
  policies: Record<string, unknown[]>;
  resources: Resources;
}

/**
 * All of the stack that depends on the configuration. serverless.yml reads it as `custom.generated`.
 * `partition` only chooses the console that links lead to, which CloudFormation has no parameter for.
 */
export function generate(config: Config, stage: string, partition = 'aws'): Generated {
  return withSubstitutions({
    scheduleMinutes: config.schedule / MINUTE_MS,
    concurrentChecks: CONCURRENT_CHECKS,
    policies: rolePolicies(config, stage),
    resources: {
      Cleanup: cleanup(config),
      ...monitorAlarms(config, stage, partition),
      ...subscriptions(config),
      ...forwardingPermission(config, stage),
      Dashboard: dashboard(config, stage),
    },
  });
}
