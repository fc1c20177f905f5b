import type { Diagnostic, DiagnosticVerdict } from '../../shared/core/diagnostic.ts';
import { groupBy } from '../../shared/core/group-by.ts';
import { count, printable } from '../../shared/core/text.ts';
import type { Style, Terminal } from '../common/terminal.ts';
import type { Policy } from '../setup/caller.ts';
import { policyText } from './init.ts';
import { wrap } from './table.ts';

export interface Section {
  title: string;
  /** Whose permissions were used. */
  as: 'caller' | 'stack';
  trials: Diagnostic[];
  /** Only for `--report`. */
  report?: object;
}

export interface Diagnosis {
  verdict: DiagnosticVerdict;
  stage?: string;
  sections: Section[];
  /** What the caller needs, if IAM refused them anything. */
  policy?: Policy;
}

const STYLES: Record<DiagnosticVerdict, Style> = { pass: 'green', warn: 'yellow', unknown: 'yellow', fail: 'red' };
const INDENT = ' '.repeat(11);

/** What passed takes a line each. What did not is grouped, so that a cure is given once. */
function printSection({ out, paint, columns }: Terminal, { title, trials }: Section): void {
  const label = ({ verdict, name }: Diagnostic) => `  ${paint(STYLES[verdict], verdict.padEnd(7))}  ${printable(name)}`;
  out(paint('bold', title));
  for (const diagnostic of trials.filter(({ verdict }) => verdict === 'pass')) {
    out(diagnostic.detail ? `${label(diagnostic)}  ${paint('dim', diagnostic.detail)}` : label(diagnostic));
  }
  const others = trials.filter(({ verdict }) => verdict !== 'pass');
  for (const group of groupBy(others, ({ cure, commands }) => JSON.stringify([cure, commands])).values()) {
    for (const diagnostic of group) out(`${label(diagnostic)}\n${wrap(diagnostic.detail ?? '', columns, INDENT)}`);
    const { cure, commands = [] } = group[0];
    if (cure) out(wrap(`Cure: ${cure}`, columns, INDENT));
    for (const command of commands) out(`${INDENT}  ${paint('cyan', command)}`);
  }
  out('');
}

export function printDiagnosis(terminal: Terminal, { verdict, stage, sections, policy }: Diagnosis): void {
  const { out, paint } = terminal;
  for (const section of sections) printSection(terminal, section);
  if (policy) out(`${paint('bold', 'The IAM policy that you need')}\n${policyText(policy)}\n`);

  const trials = sections.flatMap((section) => section.trials);
  const total = (wanted: DiagnosticVerdict) => trials.filter((each) => each.verdict === wanted).length;
  const counts = `${total('pass')} passed, ${total('fail')} failed, ${total('unknown')} unknown`;
  out(`${paint(STYLES[verdict], verdict)}: ${counts}, ${count(total('warn'), 'warning')}.`);
  if (!stage) out('No stack was tested. Once it is deployed, add --stage to test its role and who would hear it.');
}
