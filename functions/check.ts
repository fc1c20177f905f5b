import type { SQSEvent } from 'aws-lambda';
import { type AskedLook, lookAsAsked } from '../shared/app/asked-look.ts';
import { type Handler, inLambda } from '../shared/app/lambda.ts';
import type { CheckMessage } from '../shared/app/queues.ts';
import { watchWarehouse } from '../shared/app/watch.ts';
import type { Runtime } from '../shared/aws/runtime.ts';
import { answerDoctor, type DoctorRequest } from '../shared/doctor/in-stack.ts';
import { newStateCache } from '../shared/store/store.ts';

type CheckEvent = SQSEvent | DoctorRequest | AskedLook;

export function createHandler(runtime: Runtime): Handler<CheckEvent> {
  const cache = newStateCache();
  return async (event, context) => {
    const endsAt = runtime.now() + context.getRemainingTimeInMillis();
    if ('doctor' in event) return answerDoctor(runtime, event, endsAt);
    if ('look' in event) return lookAsAsked(runtime, event, endsAt, cache);
    for (const { body, attributes } of event.Records) {
      const message: CheckMessage = JSON.parse(body);
      const retried = Number(attributes.ApproximateReceiveCount) > 1;
      await watchWarehouse(runtime, { ...message, retried, endsAt }, cache);
    }
  };
}

export const handler: Handler<CheckEvent> = inLambda(createHandler);
