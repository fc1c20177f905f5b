// Gives each job its ledger, and takes out of the archive the files that a restore has undone.
import pMap from 'p-map';
import type { Task } from '../../interface/check-context.ts';
import { rewindLedger } from '../files/undo.ts';
import { owingSweep, withLedgersAssigned } from '../state/assign-ledgers.ts';
import { Room } from '../state/room.ts';
import type { AutoCopyState } from '../state/state.ts';
import { fileContext, type LedgerInHand, ledgersInHand, withLedgers } from '../state/watched-ledgers.ts';
import { recallAll, recallOwed } from './archive.ts';

export async function openLedgers(
  task: Task,
  before: AutoCopyState,
  now = task.probe.runtime.now(),
): Promise<AutoCopyState> {
  const memory = withLedgersAssigned(task, before, now);
  const inHand = ledgersInHand(task, memory);
  const room = new Room(inHand, task.limits.openFiles);
  async function open(stored: LedgerInHand): Promise<LedgerInHand> {
    const context = fileContext(memory, stored, now);
    const each = task.policy.readsAllFiles ? await recallAll(task, stored, context) : stored;
    const rewound = room.note({ ...each, ledger: rewindLedger(each.ledger, context) });
    const recalled = room.note(await recallOwed(task, rewound, room.leftFor(rewound), context));
    return owingSweep(recalled, context.rewinds.at(-1)?.startedAt);
  }
  return withLedgers(memory, await pMap(inHand, open, { concurrency: 1 }));
}
