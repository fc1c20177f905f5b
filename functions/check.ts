import type { SQSEvent } from 'aws-lambda';
import type { Runtime } from '../shared/runtime.ts';
import { type Handler, inLambda } from '../shared/stack/lambda.ts';
import type { CheckMessage } from '../shared/stack/queues.ts';
import { watchWarehouse } from '../shared/stack/watch.ts';
import type { StateCache } from '../shared/state/store.ts';

export function createHandler(runtime: Runtime): Handler<SQSEvent> {
  const cache: StateCache = new Map();
  return async ({ Records }, context) => {
    const endsAt = runtime.now() + context.getRemainingTimeInMillis();
    for (const { body, attributes } of Records) {
      const message: CheckMessage = JSON.parse(body);
      const retried = Number(attributes.ApproximateReceiveCount) > 1;
      await watchWarehouse(runtime, { ...message, retried, endsAt }, cache);
    }
  };
}

export const handler: Handler<SQSEvent> = inLambda(createHandler);
