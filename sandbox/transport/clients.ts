import type { STSClient } from '@aws-sdk/client-sts';
import { CLIENT_DEFAULTS, type ClientOptions, type ConstructClient } from '../../shared/aws/clients.ts';
import { SECOND } from '../clock.ts';
import type { Gateway } from '../gateway.ts';
import type { Random } from '../random.ts';
import type { Session } from '../services/iam.ts';

export type Transport = 'http' | 'direct';

export interface Link {
  transport: Transport;
  url: string;
  gateway: Gateway;
  random: Random;
}

const MAX_BACKOFF_MS = 20 * SECOND;

/** Given outright, so that no variable or profile can redirect a client or change how it talks. */
const FIXED_SETTINGS = {
  defaultsMode: 'legacy',
  retryMode: 'standard',
  useFipsEndpoint: false,
  useDualstackEndpoint: false,
  endpointDiscoveryEnabled: false,
  accountIdEndpointMode: 'disabled',
  authSchemePreference: ['sigv4'],
  forcePathStyle: true,
  cacheMiddleware: true,
  maxAttempts: CLIENT_DEFAULTS.maxAttempts,
};

/** Waits on the simulated clock as the SDK's standard strategy would in real time, or throws if it would give up. */
async function backOff(error: unknown, retries: number, { actor }: Session, random: Random): Promise<void> {
  const { name, $metadata } = error as { name: string; $metadata?: { httpStatusCode?: number } };
  const throttled = /Throttl|SlowDown|TooManyRequests/.test(name);
  const transient = ($metadata?.httpStatusCode ?? 500) >= 500;
  if (!(throttled || transient) || retries + 1 >= CLIENT_DEFAULTS.maxAttempts) throw error;
  await actor.pause(random.next() * Math.min((throttled ? SECOND : 50) * 2 ** retries, MAX_BACKOFF_MS));
}

function retryStrategy(session: Session, random: Random): object {
  const token = (retries: number) => ({ getRetryCount: () => retries, getRetryDelay: () => 0 });
  return {
    acquireInitialRetryToken: async () => token(0),
    async refreshRetryTokenForRetry(last: ReturnType<typeof token>, { error }: { error: unknown }) {
      await backOff(error, last.getRetryCount(), session, random);
      return token(last.getRetryCount() + 1);
    },
    recordSuccess() {},
  };
}

/** By the input of their calls. */
const abortSignals = new WeakMap<object, AbortSignal>();

/** The caller stops waiting, and the attempt runs on to its end, as the clock's account of calls under way needs. */
function untilAborted(answer: Promise<unknown>, signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(Object.assign(new Error('Request aborted'), { name: 'AbortError' }));
    signal.addEventListener('abort', abort);
    answer.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Keeps `send`'s options from the SDK, which would build its middleware anew for each call that has any. */
function takeOverAborts(client: STSClient): void {
  const send = client.send.bind(client) as (command: object) => Promise<unknown>;
  Object.assign(client, {
    async send(command: { input: object }, { abortSignal }: { abortSignal?: AbortSignal } = {}) {
      abortSignal?.throwIfAborted();
      if (abortSignal) abortSignals.set(command.input, abortSignal);
      return abortSignal ? untilAborted(send(command), abortSignal) : send(command);
    },
  });
}

/** Makes real SDK clients that can reach nothing but the sandbox. */
export function clientConstructor({ transport, url, gateway, random }: Link, session: Session): ConstructClient {
  return (Class, { region, credentials: assumeRole }: ClientOptions) => {
    let credentials = { accessKeyId: session.accessKeyId, secretAccessKey: 'sandbox' };
    const client = new Class({
      ...FIXED_SETTINGS,
      region,
      endpoint: url,
      credentials: async () => ({ ...credentials, expiration: new Date(0) }),
      retryStrategy: retryStrategy(session, random),
    });
    // All clients have the members used here.
    const anyClient = client as unknown as STSClient;
    const { config, middlewareStack } = anyClient;
    takeOverAborts(anyClient);

    async function sendDirectly(commandName: string, given: object): Promise<object> {
      const operation = commandName.replace(/Command$/, '');
      // The SDK makes this token when it serialises, and keeps it for its retries.
      const input = operation === 'ExecuteStatement' ? { ClientToken: random.uuid(), ...given } : given;
      const { accessKeyId } = credentials;
      const request = { signingName: config.defaultSigningName, operation, input, region, accessKeyId };
      const abortSignal = abortSignals.get(given);
      for (let retries = 0; ; retries++) {
        abortSignal?.throwIfAborted();
        try {
          return { ...(await gateway.handle(request)), $metadata: { httpStatusCode: 200, attempts: retries + 1 } };
        } catch (error) {
          await backOff(error, retries, session, random);
        }
      }
    }

    middlewareStack.add(
      (next, { commandName = '' }) =>
        async (args) => {
          // Before the call counts as under way, or the clock would wait for it while it waits for STS.
          if (assumeRole) credentials = await assumeRole();
          if (transport === 'http') return session.actor.call(() => next(args));
          const output = await session.actor.call(() => sendDirectly(commandName, args.input));
          return { output, response: {} } as Awaited<ReturnType<typeof next>>;
        },
      { step: 'initialize', priority: 'high', name: 'sandbox' },
    );
    return client;
  };
}
