import type { Incident } from './incident.ts';

/**
 * If all this news is that the warehouse's role cannot be assumed, or can be again, says which. Every other
 * warehouse behind that role has the same news, and one message is enough.
 */
export function newsOfAccount(owed: Incident[]): 'unreachable' | 'reachable' | undefined {
  const [only, another] = owed;
  if (!only?.finding.unreachable || another) return undefined;
  const { ending } = only;
  if (!ending) return 'unreachable';
  return ending.how === 'recovered' ? 'reachable' : undefined;
}
