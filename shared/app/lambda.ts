import { readFile } from 'node:fs/promises';
import { Logger } from '@aws-lambda-powertools/logger';
import middy from '@middy/core';
import type { Context } from 'aws-lambda';
import { createClientFactory } from '../aws/clients.ts';
import { type Runtime, variable } from '../aws/runtime.ts';
import { SYSTEM } from '../aws/system.ts';

export type Handler<Event> = (event: Event, context: Context) => Promise<unknown>;

/** From the bundle, which is functions/NAME.mjs in the zip. */
const CONFIG_PATH = '../generated/config.json';

async function lambdaRuntime(logger: Logger): Promise<Runtime> {
  const { env } = process;
  const region = variable(env, 'AWS_REGION');
  return {
    ...SYSTEM,
    config: JSON.parse(await readFile(new URL(CONFIG_PATH, import.meta.url), 'utf8')),
    home: { account: variable(env, 'ACCOUNT'), region, partition: variable(env, 'PARTITION') },
    env,
    log: logger,
    client: createClientFactory(region, Date.now),
  };
}

/** The handler that Lambda calls. It touches nothing until the first call, and is then reused while warm. */
export function inLambda<Event>(createHandler: (runtime: Runtime) => Handler<Event>): Handler<Event> {
  let logger: Logger | undefined;
  let handler: Handler<Event> | undefined;
  const log = () => {
    logger ??= new Logger({ serviceName: 'ingest-watch' });
    return logger;
  };
  // Without an early timeout: the work would carry on after it, and could write during a later invocation.
  return middy<Event, unknown, Error, Context>({ timeoutEarlyInMillis: 0 })
    .before(({ context }) => log().addContext(context))
    .onError(({ error }) => log().error('The invocation failed', { error }))
    .handler(async (event, context) => {
      handler ??= createHandler(await lambdaRuntime(log()));
      return handler(event, context);
    });
}
