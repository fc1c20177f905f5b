import type { Warehouse } from '../warehouse.ts';
import type { Incident } from './incident.ts';

/**
 * If all this news is that the warehouse's role cannot be assumed, or can be again, says which. Every other
 * warehouse behind that role has the same news, and one message is enough.
 */
export function newsOfAccount(owed: Incident[], { roleArn }: Warehouse): 'unreachable' | 'reachable' | undefined {
  const [only, another] = owed;
  if (!roleArn || !only || another) return undefined;
  const { finding, ending } = only;
  if (finding.code !== 'cannot-see' || !finding.summary.includes(roleArn)) return undefined;
  if (!ending) return 'unreachable';
  return ending.how === 'recovered' ? 'reachable' : undefined;
}
