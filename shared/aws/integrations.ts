import {
  type Integration,
  paginateDescribeInboundIntegrations,
  paginateDescribeIntegrations,
  RedshiftClient,
} from '@aws-sdk/client-redshift';
import { allowedErrorCode, allowedReason } from '../aws-text/table-reasons.ts';
import type { IntegrationFacts } from '../core/facts.ts';
import { known, type Reading, readFailureOf, seen } from '../core/reading.ts';
import type { Place } from '../core/warehouse.ts';
import { type AwsCall, failedCall } from './call.ts';

const SOURCES: Record<string, IntegrationFacts['source']> = { s3: 's3', dynamodb: 'dynamodb', glue: 'application' };

/** Runs a paginator to its end. */
export async function readPages<Page, Item>(
  { runtime, place }: AwsCall<Place>,
  action: string,
  pages: AsyncIterable<Page>,
  itemsOf: (page: Page) => Item[] | undefined,
): Promise<Reading<Item[]>> {
  try {
    const items: Item[] = [];
    for await (const page of pages) items.push(...(itemsOf(page) ?? []));
    return seen(items, runtime.now());
  } catch (error) {
    return failedCall(action, error, place);
  }
}

/** S3 and DynamoDB integrations of this account, with their names. There is no filter for the target. */
export function listOwnIntegrations(aws: AwsCall<Place>): Promise<Reading<Integration[]>> {
  const client = aws.runtime.client(RedshiftClient, aws.place);
  const pages = paginateDescribeIntegrations({ client }, {}, aws.options);
  return readPages(aws, 'redshift:DescribeIntegrations', pages, (page) => page.Integrations);
}

/** The only listing with Aurora, RDS and application sources, and with those of other accounts. */
export function listInboundIntegrations(aws: AwsCall<Place>, TargetArn: string): Promise<Reading<Integration[]>> {
  const client = aws.runtime.client(RedshiftClient, aws.place);
  const pages = paginateDescribeInboundIntegrations({ client }, { TargetArn }, aws.options);
  return readPages(aws, 'redshift:DescribeInboundIntegrations', pages, (page) => page.InboundIntegrations);
}

function toFacts(integration: Integration): IntegrationFacts {
  const { IntegrationArn: arn = '', SourceArn: sourceArn = '' } = integration;
  const lastPart = (text: string) => text.split(/[:/]/).at(-1) ?? text;
  const source = SOURCES[sourceArn.split(':')[2] ?? ''] ?? 'database';
  return {
    arn,
    id: lastPart(arn),
    name: integration.IntegrationName || lastPart(sourceArn) || lastPart(arn),
    sourceArn,
    source,
    bucket: source === 's3' ? lastPart(sourceArn) : undefined,
    status: (integration.Status ?? '').toLowerCase(),
    errors: (integration.Errors ?? []).map(({ ErrorCode, ErrorMessage }) => ({
      code: allowedErrorCode(ErrorCode),
      message: allowedReason(ErrorMessage),
    })),
    createdAt: integration.CreateTime?.getTime(),
  };
}

export async function readIntegrations(aws: AwsCall, namespaceArn: string): Promise<Reading<IntegrationFacts[]>> {
  const [inbound, own] = await Promise.all([listInboundIntegrations(aws, namespaceArn), listOwnIntegrations(aws)]);
  if (inbound.state === 'blind' && own.state === 'blind') return inbound;
  const ours = (known(own) ?? []).filter((each) => each.TargetArn === namespaceArn);
  const byArn = new Map([...(known(inbound) ?? []), ...ours].map((each) => [each.IntegrationArn, each]));
  return seen([...byArn.values()].map(toFacts), aws.runtime.now(), readFailureOf(inbound) ?? readFailureOf(own));
}
