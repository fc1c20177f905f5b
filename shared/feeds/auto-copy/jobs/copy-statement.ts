import { quoteIdentifier, quoteLiteral } from '../../../core/text.ts';
import { type CopyOption, isRole, joinOptions, readOptions } from './copy-options.ts';
import type { JobFacts } from './job.ts';
import { isKeyword, tokenize } from './sql-tokens.ts';

/** All that a plain COPY takes from a job. */
export type CopyDefinition = Pick<JobFacts, 'target' | 'options' | 'role'>;

/** A part of the statement. A gap is no SQL, so that the statement cannot run until somebody has filled it. */
interface Clause {
  text: string;
  isGap?: true;
}

const AUTHORIZATIONS = ['IAM_ROLE', 'CREDENTIALS', 'ACCESS_KEY_ID'];

function gap(keyword: string, what: string): Clause {
  return { text: `${keyword} <${what}>`.trim(), isGap: true };
}

function roleClause(role: string | undefined): Clause {
  if (role === 'default') return { text: 'IAM_ROLE default' };
  return role
    ? { text: `IAM_ROLE ${quoteLiteral(role)}` }
    : gap('IAM_ROLE', 'the ARN of the role of the job, in quotes');
}

function credentialClause(option: CopyOption, role: string | undefined): Clause {
  const { credential = '', value = '' } = option;
  const shown = credential === 'IAM_ROLE' ? isRole(value) || /^(default|session)$/i.test(value) : /\w/.test(value);
  if (shown) return { text: joinOptions([option]) };
  // A job can only use a role, however its COPY names it.
  if (credential === 'IAM_ROLE' || credential === 'CREDENTIALS') return roleClause(role);
  return gap(credential, 'its value, in quotes');
}

function optionClauses({ options: text, role }: CopyDefinition): Clause[] {
  const { tokens, unfinished } = tokenize(text ?? '');
  if (text === undefined || unfinished) {
    return [roleClause(role), gap('', 'the other options of the job, as COPY JOB SHOW gives them')];
  }
  const options = readOptions(tokens);
  const has = (...keywords: string[]) => options.some((each) => isKeyword(each.tokens[0], ...keywords));
  // The key may have stood among the blanked CREDENTIALS.
  const lacksKey = has('ENCRYPTED') && has('CREDENTIALS') && !has('MASTER_SYMMETRIC_KEY', 'KMS_KEY_ID');
  return [
    ...(has(...AUTHORIZATIONS) ? [] : [roleClause(role)]),
    ...options.filter((each) => each.credential).map((each) => credentialClause(each, role)),
    ...(lacksKey ? [gap('MASTER_SYMMETRIC_KEY', 'its value, in quotes')] : []),
    { text: joinOptions(options.filter((each) => !each.credential)) },
  ];
}

/** Whether `copyStatement` runs as it is, with no gap to fill. */
export function isCompleteCopy(job: CopyDefinition): boolean {
  return job.target !== undefined && !optionClauses(job).some((each) => each.isGap);
}

/** A plain COPY of a manifest, as the job would load it. `table` is a bare name, for where the target is not known. */
export function copyStatement(job: CopyDefinition, table: string | undefined, manifestUri: string): string {
  const target = job.target ?? `<schema>.${table ? quoteIdentifier(table) : '<table>'}`;
  const options = optionClauses(job).flatMap((each) => each.text || []);
  return `COPY ${target}\nFROM ${quoteLiteral(manifestUri)}\n${options.join(' ')}\nMANIFEST;\n`;
}
