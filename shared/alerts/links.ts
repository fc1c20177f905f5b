// Addresses for messages and alarms. This folder tells people: through Slack, and through CloudWatch, which pages.
import type { Runtime } from '../aws/runtime.ts';
import { dashboardName } from '../core/names.ts';
import type { Warehouse } from '../core/warehouse.ts';

const CONSOLE_HOSTS: Record<string, string> = {
  aws: 'console.aws.amazon.com',
  'aws-cn': 'console.amazonaws.cn',
  'aws-us-gov': 'console.amazonaws-us-gov.com',
};

function consoleUrl(partition: string, service: string, region: string, page: string): string | undefined {
  const host = CONSOLE_HOSTS[partition];
  return host && `https://${host}/${service}/home?region=${region}#${page}`;
}

export function warehouseUrl(partition: string, { kind, name, region }: Warehouse): string | undefined {
  const page = kind === 'cluster' ? `cluster-details?cluster=${name}` : `serverless-workgroup?workgroup=${name}`;
  return consoleUrl(partition, 'redshiftv2', region, page);
}

export function dashboardUrl(
  { partition, region }: Pick<Runtime['home'], 'partition' | 'region'>,
  stage: string,
): string | undefined {
  return consoleUrl(partition, 'cloudwatch', region, `dashboards/dashboard/${dashboardName(stage, region)}`);
}

/** The team's own copy of the runbook, else the dashboard, which carries one but has no anchors. */
export function runbookLink(
  { config, home }: Pick<Runtime, 'config' | 'home'>,
  stage: string,
  section?: string,
): string | undefined {
  if (!config.runbookUrl) return dashboardUrl(home, stage);
  return section ? `${config.runbookUrl}#${section}` : config.runbookUrl;
}

/** For plain text. The address comes last, so that no punctuation sticks to it. */
export function describeRunbook(url: string | undefined, section?: string): string {
  return `Runbook${section ? `, under ${section}` : ''}: ${url ?? "on the stack's CloudWatch dashboard"}`;
}
