import { latest } from '../../../core/time.ts';
import type { FileContext } from '../files/context.ts';
import { startOver } from '../files/coverage.ts';
import { change, isOpenFile } from '../files/file.ts';
import { revise } from '../files/ledger.ts';
import type { Shard } from '../files/shard.ts';
import type { JobLedger } from './job-files.ts';
import { isKeyNew } from './recovery.ts';

type Kept = Pick<JobLedger, 'ledger' | 'coverage'>;

/**
 * Goes on without shards that are damaged. Their keys would look new, so the logs and the prefix are read again as if
 * for the first time. What has been proven of the open files stands.
 */
export function withoutShards({ ledger, coverage }: Kept, damaged: Shard[], context: FileContext): Kept {
  const { readAt } = coverage.history ?? {};
  const files = ledger.files.map((file) => {
    if (!isOpenFile(file, context.rules) || file.state === 'unverified' || file.state === 'queued') return file;
    return change(file, {
      unloadedAt: readAt,
      doubted: file.doubted || !isKeyNew(file, { ledger, coverage }, context) || undefined,
    });
  });
  const shards = ledger.shards.filter(({ name }) => !damaged.some((each) => each.name === name));
  const undoneLostAt = damaged.some((shard) => shard.stale) ? context.now : ledger.undoneLostAt;
  const forgottenThrough = latest([ledger.forgottenThrough, ...damaged.map((shard) => shard.newestAt)]);
  return {
    ledger: revise(ledger, { files, shards, forgottenThrough, undoneLostAt }),
    coverage: startOver(coverage, readAt),
  };
}
