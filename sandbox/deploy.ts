import type { Template } from '../deploy/cloudformation.ts';
import { memberTemplates } from '../deploy/member.ts';
import type { Runtime } from '../shared/aws/runtime.ts';
import type { Config } from '../shared/config/schema.ts';
import { allDestinations } from '../shared/config/settings.ts';
import { DEFAULT_STAGE, functionName, stackName } from '../shared/core/names.ts';
import { type Sandbox, toConfig } from './sandbox.ts';
import { awaitOutcome, type Handler, type LambdaFunction, type Outcome } from './services/lambda.ts';
import type { Queue } from './services/sqs.ts';
import { Provisioner } from './stack/provision.ts';
import { existing, type LoadCode } from './stack/resource.ts';
import { adaptTemplate, readBuiltTemplate } from './template.ts';

export type CreateHandler = (runtime: Runtime) => Handler;

export interface DeployOptions {
  /** As YAML, or parsed. Default: discover the warehouses, and tell the webhook in /ingest-watch/slack. */
  config?: string | Config;
  stage?: string;
  /** The template packaged for the default configuration. Default: the one in dist/. */
  packaged?: Template;
  /** Edits the template that is about to be deployed. */
  alter?(template: Template): void;
  /** Code to run in place of these functions' own. */
  handlers?: Record<string, CreateHandler>;
  /** False leaves other accounts and Regions without their role and their event forwarding. */
  members?: boolean;
  /** For the member stacks, when they are created. */
  memberParameters?: Record<string, string>;
}

const DEFAULT_CONFIG = 'slack: { webhookParameter: /ingest-watch/slack }';

async function importHandler(name: string): Promise<CreateHandler> {
  return (await import(`../functions/${name}.ts`)).createHandler;
}

/** A stage of the product, running in a sandbox whenever its clock moves. */
export class Deployment {
  readonly sandbox: Sandbox;
  readonly stage: string;
  #options: DeployOptions;
  #stack: Provisioner;
  #members = new Map<string, Provisioner>();
  #functions = new Set<string>();

  constructor(sandbox: Sandbox, options: DeployOptions) {
    this.sandbox = sandbox;
    this.stage = options.stage ?? DEFAULT_STAGE;
    this.#options = options;
    this.#stack = new Provisioner({ region: sandbox.home, server: sandbox.server, stackName: stackName(this.stage) });
  }

  get outputs(): Record<string, string> {
    return existing(this.sandbox.home.stacks, stackName(this.stage)).outputs;
  }

  /** The name under which Redshift knows the checker, for `warehouse.grant`. */
  get databaseUser(): string {
    return `IAMR:${this.outputs.CheckRoleArn?.split('/').at(-1)}`;
  }

  /** The invocations that threw, timed out or crashed. */
  get failures(): { at: number; name: string; error: Error }[] {
    const failures = [...this.#functions].flatMap((name) => {
      const lambda = this.sandbox.home.functions.get(functionName(this.stage, name));
      return lambda?.failures.map((failure) => ({ ...failure, name })) ?? [];
    });
    return failures.sort((a, b) => a.at - b.at);
  }

  /** By its name in serverless.yml. */
  function(name: string): LambdaFunction {
    return existing(this.sandbox.home.functions, functionName(this.stage, name));
  }

  /** By the end of its name, such as `check.fifo` or `dead-events`. */
  queue(name: string): Queue {
    return existing(this.sandbox.home.queues, `${stackName(this.stage)}-${name}`);
  }

  /** Invokes a function once, and moves the clock until it has answered. */
  invoke(name: string, event: unknown): Promise<Outcome> {
    return awaitOutcome(this.function(name).invoke(event), (waitMs) => this.sandbox.advance(waitMs));
  }

  /** Deploys again, with these options changed. Each webhook that the configuration names is created. */
  async update(changes: Omit<DeployOptions, 'stage'> = {}): Promise<void> {
    const { sandbox, stage } = this;
    const options = Object.assign(this.#options, changes);
    const config = toConfig(options.config ?? DEFAULT_CONFIG);
    for (const destination of allDestinations(config)) sandbox.slack(destination);
    const loadCode: LoadCode = async (caller) => {
      const createHandler = options.handlers?.[caller] ?? (await importHandler(caller));
      this.#functions.add(caller);
      // A zip holds the configuration as JSON.
      const shipped = JSON.parse(JSON.stringify(config));
      return (env, role, actor) => createHandler(sandbox.runtime({ config: shipped, env, role, actor, caller }));
    };
    const template = adaptTemplate(options.packaged ?? (await readBuiltTemplate()), config, stage);
    // A metric is readable at once here, so a scenario need not begin with the wait for that.
    Object.assign(template.Resources.Cleanup?.Properties ?? {}, { SettleSeconds: '0' });
    options.alter?.(template);
    await this.#stack.apply(template, loadCode);
    if (options.members === false) return;
    for (const [place, member] of Object.entries(memberTemplates(config, stage, sandbox.home.name))) {
      await this.#memberStack(place, options.memberParameters).apply(member, loadCode);
    }
  }

  async remove(): Promise<void> {
    for (const stack of [this.#stack, ...this.#members.values()]) await stack.remove();
  }

  #memberStack(place: string, parameters?: Record<string, string>): Provisioner {
    const { home, server } = this.sandbox;
    const [, account, name] = /^(?:home|(\d+))-(.+)$/.exec(place) ?? [];
    const region = this.sandbox.region({ account, region: name });
    const site = { region, server, stackName: `${stackName(this.stage)}-member` };
    const stack = this.#members.get(place) ?? new Provisioner(site, { MonitorAccount: home.account, ...parameters });
    this.#members.set(place, stack);
    return stack;
  }
}

/** The first check comes at the next multiple of the schedule's period. */
export async function deploy(sandbox: Sandbox, options: DeployOptions = {}): Promise<Deployment> {
  const deployment = new Deployment(sandbox, { ...options });
  await deployment.update();
  return deployment;
}
