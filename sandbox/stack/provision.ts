import type { Template } from '../../deploy/cloudformation.ts';
import { onlyKeys, unsupported } from '../services/service.ts';
import { DATA_RESOURCES } from './data-resources.ts';
import { EVENT_RESOURCES } from './event-resources.ts';
import { evaluate, referencesIn } from './intrinsics.ts';
import { CUSTOM_RESOURCE, LAMBDA_RESOURCES } from './lambda-resources.ts';
import type { LoadCode, Made, Site } from './resource.ts';

const TYPES = { ...DATA_RESOURCES, ...EVENT_RESOURCES, ...LAMBDA_RESOURCES };
const SECTIONS = ['AWSTemplateFormatVersion', 'Description', 'Parameters', 'Resources', 'Outputs'];
const RESOURCE_KEYS = ['Type', 'Properties', 'DependsOn', 'DeletionPolicy', 'UpdateReplacePolicy', 'Metadata'];

/** Each resource after all that it depends on. */
function creationOrder({ Resources }: Template): string[] {
  const ordered = new Set<string>();
  function visit(id: string, path: string[]): void {
    const resource = Resources[id];
    if (!resource || ordered.has(id)) return;
    if (path.includes(id)) throw new Error(`Circular dependency between resources: ${path.join(', ')}`);
    const needs = [resource.DependsOn ?? [], referencesIn(resource.Properties)].flat();
    for (const needed of needs) visit(needed, [...path, id]);
    ordered.add(id);
  }
  for (const id of Object.keys(Resources)) visit(id, []);
  return [...ordered];
}

/** A CloudFormation stack. It creates, updates and removes resources one at a time, and never rolls back. */
export class Provisioner {
  #site: Omit<Site, 'logicalId' | 'loadCode'>;
  #parameters: Record<string, string>;
  /** In the order of creation, each with the properties that it was given. */
  #resources = new Map<string, Made & { json: string }>();

  constructor(place: Pick<Site, 'region' | 'server' | 'stackName'>, parameters: Record<string, string> = {}) {
    const { region, stackName } = place;
    if (region.stacks.has(stackName)) throw new Error(`The stack ${stackName} exists already.`);
    const stackId = region.arn('cloudformation', `stack/${stackName}/${region.world.random.uuid()}`);
    this.#site = { ...place, stackId };
    this.#parameters = {
      ...parameters,
      'AWS::AccountId': region.account,
      'AWS::Partition': region.partition,
      'AWS::Region': region.name,
      'AWS::StackName': stackName,
      'AWS::URLSuffix': region.partition === 'aws-cn' ? 'amazonaws.com.cn' : 'amazonaws.com',
    };
  }

  async apply(template: Template, loadCode: LoadCode): Promise<void> {
    onlyKeys(template, SECTIONS, 'a template');
    for (const [name, declared] of Object.entries(template.Parameters ?? {})) {
      const { Default } = declared as { Default?: string };
      if (Default !== undefined) this.#parameters[name] ??= Default;
    }
    const { region, stackName } = this.#site;
    const before = this.#resources;
    this.#resources = new Map();
    for (const logicalId of creationOrder(template)) {
      const resource = template.Resources[logicalId] ?? unsupported(logicalId);
      const type = resource.Type.startsWith('Custom::') ? CUSTOM_RESOURCE : TYPES[resource.Type];
      const properties = evaluate(resource.Properties ?? {}, this.#lookup) as object;
      if (!type) unsupported(`the resource type ${resource.Type}`);
      onlyKeys(resource, RESOURCE_KEYS, logicalId);
      if (type.properties) onlyKeys(properties, type.properties, resource.Type);
      const [json, previous] = [JSON.stringify(properties), before.get(logicalId)];
      // Each deployment uploads new code.
      const unchanged = previous?.json === json && resource.Type !== 'AWS::Lambda::Function';
      const site = { ...this.#site, logicalId, loadCode, previous };
      this.#resources.set(
        logicalId,
        unchanged ? previous : { ...(await type.create(properties as never, site)), json },
      );
    }
    for (const [logicalId, old] of [...before].reverse()) {
      if (this.#resources.get(logicalId)?.ref !== old.ref) await old.remove?.();
    }
    const declared = evaluate(template.Outputs ?? {}, this.#lookup) as Record<string, { Value: string }>;
    const outputs = Object.fromEntries(Object.entries(declared).map(([name, { Value }]) => [name, Value]));
    region.stacks.set(stackName, { outputs });
  }

  async remove(): Promise<void> {
    for (const made of [...this.#resources.values()].reverse()) await made.remove?.();
    this.#resources.clear();
    this.#site.region.stacks.delete(this.#site.stackName);
  }

  #lookup = (reference: string): string => {
    const [id = '', attribute] = reference.split('.');
    const made = this.#resources.get(id);
    const value = this.#parameters[reference] ?? (attribute ? made?.attributes?.[attribute] : made?.ref);
    return value ?? unsupported(`the reference ${reference}`);
  };
}
