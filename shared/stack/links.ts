import type { Config } from '../config/schema.ts';
import type { Runtime } from '../runtime.ts';
import type { Warehouse } from '../warehouse.ts';
import { dashboardName } from './names.ts';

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

export function dashboardUrl({ partition, region }: Runtime['home'], stage: string): string | undefined {
  return consoleUrl(partition, 'cloudwatch', region, `dashboards/dashboard/${dashboardName(stage, region)}`);
}

/** An address if the team has published the runbook, else the page's path in the package. */
export function runbookReference({ runbookUrl }: Config, anchor?: string): string {
  return `${runbookUrl ?? 'docs/runbook.md'}${anchor ? `#${anchor}` : ''}`;
}
