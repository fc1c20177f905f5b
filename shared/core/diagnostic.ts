import { type ReadFailure, type ReadStatus, readFailureOf } from './reading.ts';

/** `warn` leaves the exit status alone. */
export type DiagnosticVerdict = 'pass' | 'warn' | 'unknown' | 'fail';

/** One thing that `doctor` tried. */
export interface Diagnostic {
  /** Fixed words only, since it goes into reports. Names belong in `detail`. */
  name: string;
  verdict: DiagnosticVerdict;
  detail?: string;
  cure?: string;
  commands?: string[];
}

const WORST_FIRST: DiagnosticVerdict[] = ['fail', 'unknown', 'warn', 'pass'];

export function worstDiagnostic(trials: Diagnostic[]): DiagnosticVerdict {
  return WORST_FIRST.find((verdict) => trials.some((each) => each.verdict === verdict)) ?? 'pass';
}

/** An outage or a timeout proves nothing about the setup. */
export function diagnosticOfFailure(name: string, { cause, cure, commands, transient }: ReadFailure): Diagnostic {
  if (transient)
    return { name, verdict: 'unknown', detail: cause, cure: 'Try again. If it lasts, look into the cause.' };
  // These cures are written for findings, and some send their reader here.
  const own = cure.replace(/ `ingest-watch doctor` [^.]*\./, '');
  return { name, verdict: 'fail', detail: cause, cure: own, ...(commands && { commands }) };
}

export function diagnosticOf(name: string, lastRead: ReadStatus, detail?: string): Diagnostic {
  const readFailure = readFailureOf(lastRead);
  return readFailure ? diagnosticOfFailure(name, readFailure) : { name, verdict: 'pass', detail };
}

/** For what the monitor can work without, and says what is then lost. */
export function optional(diagnostic: Diagnostic, loss: string): Diagnostic {
  return diagnostic.verdict === 'pass'
    ? diagnostic
    : { ...diagnostic, verdict: 'warn', cure: `${diagnostic.cure} ${loss}` };
}
