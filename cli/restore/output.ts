import { printable } from '../../shared/core/text.ts';
import type { RestoreAdvice } from '../../shared/feeds/interface/feed-kind.ts';
import type { RestoreResult, Verdict } from '../../shared/restore/result.ts';
import type { Style, Terminal } from '../common/terminal.ts';
import { optionalTime } from '../output/report-json.ts';
import { wrap } from '../output/table.ts';

const COLOURS: Record<Verdict, Style> = { pass: 'green', fail: 'red', unknown: 'yellow' };

export function resultJson(result: RestoreResult): object {
  const { subject, verdict, reason, summary, evidence, nextStep, commands = [] } = result;
  return {
    subject: subject.name,
    kind: subject.kind,
    verdict,
    reason,
    summary,
    evidence,
    // A script that shows only `nextStep` still gets what there is to paste.
    nextStep: [nextStep, ...commands].join('\n'),
    commands,
    caughtUpAt: optionalTime(result.caughtUpAt),
    acknowledgedAt: optionalTime(result.acknowledgedAt),
  };
}

export function printResults(terminal: Terminal, results: RestoreResult[]): void {
  const say = (text: string) => terminal.out(wrap(text, terminal.columns, '    '));
  for (const { subject, verdict, reason, summary, nextStep, commands = [], acknowledgedAt } of results) {
    const name = terminal.paint('bold', subject.name);
    const accepted = acknowledgedAt === undefined ? '' : ' (acknowledged)';
    terminal.out(`\n  ${terminal.paint(COLOURS[verdict], verdict)}  ${name}  ${reason}${accepted}`);
    say(summary);
    if (reason !== 'caught-up') say(`Next: ${nextStep}`);
    for (const command of commands) terminal.out(`      ${terminal.paint('cyan', command)}`);
  }
}

export function printVerdict(terminal: Terminal, verdict: Verdict, remark = ''): void {
  terminal.out(`\nVerdict: ${terminal.paint(COLOURS[verdict], verdict)}. ${printable(remark)}`.trimEnd());
}

export function printAdvice(terminal: Terminal, advice: RestoreAdvice[]): void {
  for (const { summary, nextStep } of advice) {
    terminal.out(`\n  ${terminal.paint('cyan', 'advice')}`);
    for (const text of [summary, `Next: ${nextStep}`]) terminal.out(wrap(text, terminal.columns, '    '));
  }
}
