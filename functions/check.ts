import type { SQSEvent } from 'aws-lambda';
import { type Handler, inLambda } from '../shared/app/lambda.ts';
import type { CheckMessage } from '../shared/app/queues.ts';
import { watchWarehouse } from '../shared/app/watch.ts';
import type { Runtime } from '../shared/aws/runtime.ts';
import { answerDoctor, type DoctorRequest } from '../shared/doctor/in-stack.ts';
import { newStateCache } from '../shared/store/store.ts';

export function createHandler(runtime: Runtime): Handler<SQSEvent | DoctorRequest> {
  const cache = newStateCache();
  return async (event, context) => {
    const endsAt = runtime.now() + context.getRemainingTimeInMillis();
    if ('doctor' in event) return answerDoctor(runtime, event, endsAt);
    for (const { body, attributes } of event.Records) {
      const message: CheckMessage = JSON.parse(body);
      const retried = Number(attributes.ApproximateReceiveCount) > 1;
      await watchWarehouse(runtime, { ...message, retried, endsAt }, cache);
    }
  };
}

export const handler: Handler<SQSEvent | DoctorRequest> = inLambda(createHandler);
