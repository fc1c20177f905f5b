import { AssumeRoleCommand, STSClient } from '@aws-sdk/client-sts';
import { type Instant, MINUTE_MS } from '../core/time.ts';
import type { Place } from '../core/warehouse.ts';
import type { AwsClient, ClientClass, Runtime } from './runtime.ts';

interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

export interface ClientOptions {
  region: string;
  /** Present only for another account's role. */
  credentials?: () => Promise<Credentials>;
}

export type ConstructClient = <Client extends AwsClient>(Class: ClientClass<Client>, options: ClientOptions) => Client;

/** The Data API holds a long poll open for up to 30 seconds. */
const REQUEST_TIMEOUT_MS = 35_000;

export const CLIENT_DEFAULTS = {
  maxAttempts: 6,
  cacheMiddleware: true,
  requestHandler: { connectionTimeout: 3000, requestTimeout: REQUEST_TIMEOUT_MS, throwOnRequestTimeout: true },
};

const constructClient: ConstructClient = (Class, options) => new Class({ ...CLIENT_DEFAULTS, ...options });

/** Makes `Runtime.client`: one client per class and place, and one session per role. */
export function createClientFactory(
  homeRegion: string,
  now: () => Instant,
  construct = constructClient,
): Runtime['client'] {
  const clients = new Map<unknown, Map<string, AwsClient>>();
  const sessions = new Map<string, { renewAt: Instant; credentials: Promise<Credentials> }>();

  async function assume(roleArn: string): Promise<Credentials> {
    const command = new AssumeRoleCommand({ RoleArn: roleArn, RoleSessionName: 'ingest-watch' });
    const { Credentials: session } = await client(STSClient).send(command);
    const { AccessKeyId = '', SecretAccessKey = '', SessionToken } = session ?? {};
    // An expiry in the past makes the SDK ask every time, which leaves renewal to the one session above.
    const credentials = { accessKeyId: AccessKeyId, secretAccessKey: SecretAccessKey, sessionToken: SessionToken };
    return Object.assign(credentials, { expiration: new Date(0) });
  }

  function credentialsOf(roleArn: string): Promise<Credentials> {
    const session = sessions.get(roleArn);
    if (session && now() < session.renewAt) return session.credentials;
    const credentials = assume(roleArn);
    sessions.set(roleArn, { renewAt: now() + 45 * MINUTE_MS, credentials });
    credentials.catch(() => sessions.delete(roleArn));
    return credentials;
  }

  function client<Client extends AwsClient>(Class: ClientClass<Client>, place?: Place): Client {
    const { region = homeRegion, roleArn } = place ?? {};
    const byPlace = clients.get(Class) ?? new Map<string, AwsClient>();
    const key = `${region} ${roleArn}`;
    const options = roleArn ? { region, credentials: () => credentialsOf(roleArn) } : { region };
    const instance = byPlace.get(key) ?? construct(Class, options);
    clients.set(Class, byPlace.set(key, instance));
    return instance as Client;
  }

  return client;
}
