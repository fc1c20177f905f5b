import { spawnSync } from 'node:child_process';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { GetFunctionCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { STSClient } from '@aws-sdk/client-sts';
import { Command, Option } from 'commander';
import { connectToAws } from '../cli/common/connect.ts';
import { EXIT } from '../cli/common/context.ts';
import { memberTemplates } from '../deploy/member.ts';
import type { Runtime } from '../shared/aws/runtime.ts';
import { CONFIG_FILE, findConfigFile, loadConfig } from '../shared/config/load.ts';
import { parseConfig } from '../shared/config/parse.ts';
import { alertDestinations } from '../shared/config/settings.ts';
import { errorName, messageOf, UsageError } from '../shared/core/errors.ts';
import { checkedStage, DEFAULT_STAGE, functionName, stackName } from '../shared/core/names.ts';
import { printableLines } from '../shared/core/text.ts';
import { inServiceFolder, OSLS, packageStack, type Service } from './packaging.ts';

const OUTPUT = '.serverless';

interface Options {
  stage: string;
  region?: string;
  config?: string;
}

async function serviceOf(options: Options): Promise<Service> {
  return { stage: checkedStage(options.stage), config: await loadConfig(options.config) };
}

async function writeMemberTemplates({ config, stage }: Service, region: string, account?: string): Promise<void> {
  await mkdir(OUTPUT, { recursive: true });
  for (const [name, template] of Object.entries(memberTemplates(config, stage, region, account))) {
    const path = `${OUTPUT}/member-${name}.json`;
    await writeFile(path, JSON.stringify(template, null, 2));
    console.log(`Deploy ${path} in that account and Region.`);
  }
}

function connect({ config }: Service, { region }: Options): Promise<Runtime> {
  if (region) process.env.AWS_REGION = region;
  return connectToAws(config);
}

/** From a fresh clone, the defaults would take away the stack's webhooks and subscriptions. */
async function refuseToReplace(runtime: Runtime, stage: string): Promise<void> {
  try {
    await runtime.client(LambdaClient).send(new GetFunctionCommand({ FunctionName: functionName(stage, 'check') }));
  } catch (error) {
    if (errorName(error) === 'ResourceNotFoundException') return;
    throw error;
  }
  throw new UsageError(
    `${stackName(stage)} is deployed, and there is no ${CONFIG_FILE} here, so an update would leave nobody to tell. ` +
      'Bring its file, or name it with --config. For the defaults, make an empty one.',
  );
}

/** Unless told the Region, the Serverless Framework chooses us-east-1, whatever the profile says. */
async function runInAws(action: 'deploy' | 'remove', service: Service, { home }: Runtime): Promise<void> {
  console.log(`${stackName(service.stage)}, in ${home.region} of account ${home.account}`);
  const args = [OSLS, action, '--stage', service.stage, '--region', home.region];
  const { status } = await inServiceFolder({ ...service, partition: home.partition }, async (cwd) =>
    spawnSync(process.execPath, args, { cwd, stdio: 'inherit' }),
  );
  if (status !== 0) throw new Error(`Could not ${action} the stack.`);
}

function partitionOf(region: string): string {
  if (region.startsWith('cn-')) return 'aws-cn';
  return region.startsWith('us-gov-') ? 'aws-us-gov' : 'aws';
}

async function packageOffline(options: Options): Promise<void> {
  const service = await serviceOf(options);
  // As `deploy` would choose, since a member account's role trusts the stack of one Region.
  const region = options.region ?? (await new STSClient().config.region().catch(() => 'us-east-1'));
  await rm(OUTPUT, { recursive: true, force: true });
  await packageStack({ ...service, partition: partitionOf(region) }, OUTPUT, region);
  console.log(`Packaged ${stackName(service.stage)} for ${region} into ${OUTPUT}/.`);
  await writeMemberTemplates(service, region);
}

async function deploy(options: Options): Promise<void> {
  const service = await serviceOf(options);
  const runtime = await connect(service, options);
  if ((options.config ?? findConfigFile()) === undefined) await refuseToReplace(runtime, service.stage);
  await runInAws('deploy', service, runtime);
  await writeMemberTemplates(service, runtime.home.region, runtime.home.account);
  if (alertDestinations(service.config).length + service.config.alarms.subscribe.length === 0) {
    console.log('The configuration names nobody to tell. Set slack.webhookParameter or alarms.subscribe.');
  }
}

async function remove(options: Options): Promise<void> {
  const service = { stage: checkedStage(options.stage), config: parseConfig(''), withoutCode: true };
  await runInAws('remove', service, await connect(service, options));
}

// Without `--` before them, npm keeps options for itself and hands them on as variables.
const option = (name: string, description: string) =>
  new Option(`--${name} <${name}>`, description).env(`npm_config_${name}`);
const stage = () => option('stage', 'names the stack');
const region = () => option('region', "default: the AWS SDK's");
const config = () => option('config', 'default: ingest-watch.yml, if there is one');

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

const program = new Command('npm run');
for (const [name, action] of Object.entries({ package: packageOffline, deploy })) {
  program
    .command(name)
    .addOption(stage().default(DEFAULT_STAGE))
    .addOption(region())
    .addOption(config())
    .action(action);
}
program.command('remove').addOption(stage().makeOptionMandatory()).addOption(region()).action(remove);

await program.parseAsync().catch((error: unknown) => {
  console.error(printableLines(messageOf(error)));
  process.exitCode = error instanceof UsageError ? EXIT.usage : EXIT.fail;
});
