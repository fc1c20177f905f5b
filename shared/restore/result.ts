import type { Subject } from '../core/finding.ts';
import type { Instant } from '../core/time.ts';

export type Verdict = 'pass' | 'fail' | 'unknown';

const VERDICTS = {
  'will-resume': 'pass',
  'caught-up': 'pass',
  'catching-up': 'unknown',
  'no-evidence': 'unknown',
  'files-lost': 'fail',
  'not-caught-up': 'fail',
  'integration-newer-than-snapshot': 'fail',
  'integration-deleted': 'fail',
  'integrations-not-kept': 'fail',
  'job-reverted': 'fail',
  'history-gap': 'fail',
} satisfies Record<string, Verdict>;

/** Each is also the anchor of its section in docs/restores.md. */
export type Reason = keyof typeof VERDICTS;

export interface RestoreResult {
  subject: Subject;
  verdict: Verdict;
  reason: Reason;
  summary: string;
  evidence: Record<string, unknown>;
  nextStep: string;
  commands?: string[];
  /** The name of the feed's integration. */
  integration?: string;
  caughtUpAt?: Instant;
  /** When catching up turns into a failure, if nothing moves. */
  dueAt?: Instant;
  /** What a `no-evidence` is waiting for: a new file, or (`sight`) a read that succeeds. */
  awaits?: 'delivery' | 'sight';
  /** Rejected files or failed tables explain it wholly, and those alert by themselves. */
  alertsByItself?: boolean;
  /** When a check first reached it. An acknowledgement of an earlier check does not cover it. */
  foundAt?: Instant;
  acknowledgedAt?: Instant;
  /** Of a verdict on files: whether each of them has been accepted. */
  isAccepted?: boolean;
  /** Files may have been lost that nothing names. */
  unaccounted?: true;
  /** Of an `unknown`: it follows a failure of this feed, which has not been shown to be over. */
  unmended?: true;
}

type ResultText = Omit<RestoreResult, 'subject' | 'verdict' | 'reason'>;

export function result(reason: Reason, subject: Subject, text: ResultText): RestoreResult {
  return { subject, verdict: VERDICTS[reason], reason, ...text };
}

export function noEvidence(
  subject: Subject,
  summary: string,
  nextStep: string,
  rest?: Partial<ResultText>,
): RestoreResult {
  return result('no-evidence', subject, { summary, evidence: {}, nextStep, ...rest });
}

/** No result at all proves nothing. */
export function worstVerdict(results: RestoreResult[]): Verdict {
  if (results.some((each) => each.verdict === 'fail')) return 'fail';
  return results.length > 0 && results.every((each) => each.verdict === 'pass') ? 'pass' : 'unknown';
}

export function worstFirst(results: RestoreResult[]): RestoreResult[] {
  const rank = { fail: 0, unknown: 1, pass: 2 };
  return results.toSorted((a, b) => rank[a.verdict] - rank[b.verdict]);
}

export function isOpenFailure({ verdict, acknowledgedAt }: RestoreResult): boolean {
  return verdict === 'fail' && acknowledgedAt === undefined;
}

/** Whether it is no verdict yet, and a later look will give one. */
export function isPending({ reason, awaits }: RestoreResult): boolean {
  return reason === 'catching-up' || awaits === 'sight';
}
