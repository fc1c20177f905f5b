// Finds one key among a job's files. An audit holds only the newest, so an older one is looked up in the archive.

import { shardIndexOf } from '../../shared/feeds/auto-copy/files/archive.ts';
import { splitUri } from '../../shared/feeds/auto-copy/files/failures.ts';
import type { TrackedFile } from '../../shared/feeds/auto-copy/files/file.ts';
import type { Ledger } from '../../shared/feeds/auto-copy/files/ledger.ts';
import { decodeShard } from '../../shared/feeds/auto-copy/files/shard.ts';
import { mayBeCut, possibleKeys } from '../../shared/feeds/auto-copy/jobs/key-encoding.ts';
import type { Audit } from './audit.ts';

async function findArchived(
  { shards }: Audit,
  ledger: Ledger,
  key: string,
): Promise<{ file?: TrackedFile; gap?: string }> {
  const shard = ledger.shards[shardIndexOf(ledger.shards, key)];
  if (!shard) return {};
  const bytes = await shards?.read(shard.name);
  if (!bytes) return { gap: 'The part of the archive that would hold it cannot be read.' };
  const file = decodeShard(bytes).find((each) => each.key === key);
  return {
    file,
    gap: file && shard.stale ? 'A restore may have undone its load, which has not been judged yet.' : undefined,
  };
}

/** `gaps` say why the answer may be wrong. */
export async function findFile(audit: Audit, uri: string): Promise<{ file?: TrackedFile; gaps: string[] }> {
  const { bucket, key } = splitUri(uri);
  const gaps = [...audit.gaps, ...audit.shortfalls];
  const ledgers = audit.jobFiles.jobLedgers.filter(({ ledger }) => ledger.location?.bucket === bucket);
  const held = ledgers.flatMap(({ files }) =>
    files.filter(
      (file) => file.key === key || (!file.listed && !mayBeCut(file.key) && possibleKeys(file.key).includes(key)),
    ),
  );
  const file = held.find((each) => each.state !== 'out-of-scope') ?? held[0];
  if (file) return { file, gaps };
  for (const { ledger } of ledgers) {
    const { file, gap } = await findArchived(audit, ledger, key);
    if (file || gap) return { file, gaps: gap ? [...gaps, gap] : gaps };
  }
  return { gaps };
}
