import type { Runtime } from '../aws/runtime.ts';
import { settingsFor } from '../config/settings.ts';
import type { Diagnostic } from '../core/diagnostic.ts';
import { digest } from '../core/digest.ts';
import { type Instant, SECOND_MS } from '../core/time.ts';
import type { Warehouse } from '../core/warehouse.ts';
import { examineWarehouse } from './examine.ts';

/** What `doctor` invokes the check function with. Without a warehouse, it only describes itself. */
export interface DoctorRequest {
  doctor: { warehouse?: Warehouse };
}

export interface DoctorReply {
  trials: Diagnostic[];
  /** Of the configuration that is deployed. */
  configDigest: string;
  hasDefaultDestination: boolean;
}

const TO_REPLY_MS = 15 * SECOND_MS;

export function configDigest({ config }: Runtime): string {
  return digest(JSON.stringify(config));
}

export async function answerDoctor(runtime: Runtime, request: DoctorRequest, endsAt: Instant): Promise<DoctorReply> {
  const { config, home } = runtime;
  const { warehouse } = request.doctor;
  const examination =
    warehouse &&
    (await examineWarehouse(runtime, warehouse, settingsFor(config, home, warehouse), endsAt - TO_REPLY_MS));
  return {
    trials: examination?.trials ?? [],
    configDigest: configDigest(runtime),
    hasDefaultDestination: config.slack.webhookParameter !== undefined,
  };
}
