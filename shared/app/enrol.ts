import { discoverWarehouses } from '../aws/discover.ts';
import type { Runtime } from '../aws/runtime.ts';
import { configuredWarehouses } from '../config/settings.ts';
import { warehouseId } from '../core/warehouse.ts';
import { type Enrolment, enrolmentKey, type Member } from '../store/fleet.ts';
import { decisionKey } from '../store/operator-state.ts';
import type { Table } from '../store/table.ts';

const NOTHING_FOUND = 'No warehouse in this Region has an integration.';

/**
 * Adds what is configured or discovered to the warehouses already watched. One leaves only when it has been
 * retired and is gone. `gaps` says why some may be missing.
 */
export async function enrolWarehouses(
  runtime: Runtime,
  table: Table,
  known: Member[],
): Promise<{ members: Member[]; gaps: string[] }> {
  const configured = configuredWarehouses(runtime.config, runtime.home);
  const { warehouses, gaps } =
    configured.length > 0 ? { warehouses: configured, gaps: [] } : await discoverWarehouses(runtime);
  const present = new Map(warehouses.map((each) => [warehouseId(each), each]));
  const members: Member[] = [];

  for (const member of known) {
    const id = warehouseId(member.warehouse);
    const warehouse = present.get(id);
    present.delete(id);
    if (!warehouse && gaps.length === 0 && member.head?.woundDown) {
      await table.remove(enrolmentKey(member.warehouse));
    } else if (member.enrolmentLost || (warehouse && warehouse.roleArn !== member.warehouse.roleArn)) {
      const enrolment: Enrolment = { warehouse: warehouse ?? member.warehouse, since: member.since };
      await table.put(enrolmentKey(enrolment.warehouse), enrolment);
      members.push({ ...member, ...enrolment });
    } else {
      members.push(member);
    }
  }

  for (const warehouse of present.values()) {
    const enrolment: Enrolment = { warehouse, since: runtime.now() };
    // One that was retired, went and came back is watched again.
    await table.remove(decisionKey(warehouse, 'retire', { kind: 'warehouse', name: warehouse.name }));
    await table.put(enrolmentKey(warehouse), enrolment);
    members.push(enrolment);
  }
  return { members, gaps: members.length === 0 && gaps.length === 0 ? [NOTHING_FOUND] : gaps };
}
