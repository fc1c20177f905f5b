import { readFile } from 'node:fs/promises';
import type { Template } from '../deploy/cloudformation.ts';
import { generate } from '../deploy/generate.ts';
import { parseConfig } from '../shared/config/parse.ts';
import type { Config } from '../shared/config/schema.ts';
import { DEFAULT_STAGE } from '../shared/core/names.ts';
import { referencesIn } from './stack/intrinsics.ts';

/** What the build packaged, for the default configuration. The path holds from this folder and from dist/. */
export const BUILT_TEMPLATE = new URL('../dist/template.json', import.meta.url);

export async function readBuiltTemplate(): Promise<Template> {
  return JSON.parse(await readFile(BUILT_TEMPLATE, 'utf8'));
}

/**
 * What packaging would give for another configuration and stage, without the seconds that packaging takes: the default
 * template with its generated parts made anew. A test holds this against the real thing.
 */
export function adaptTemplate(packaged: Template, config: Config, stage: string): Template {
  const json = JSON.stringify(packaged).replace(new RegExp(`\\b${DEFAULT_STAGE}\\b`, 'g'), stage);
  const template: Template = JSON.parse(json);
  const { Resources } = template;
  const { policies, resources, scheduleMinutes } = generate(config, stage);
  for (const id of Object.keys(generate(parseConfig(''), stage).resources)) delete Resources[id];
  for (const { Type, Properties } of Object.values(Resources)) {
    if (Properties?.ScheduleExpression) Properties.ScheduleExpression = `rate(${scheduleMinutes} minutes)`;
    if (Type !== 'AWS::Lambda::Function') continue;
    const role = Resources[referencesIn(Properties.Role)[0] ?? ''];
    const name = String(Properties.Handler).replace(/^functions\/|\.handler$/g, '');
    if (role) role.Properties.Policies = policies[name];
  }
  return { ...template, Resources: { ...Resources, ...resources } };
}
