import type { Change } from '../../../sandbox/model/contents.ts';
import { nameKeys } from './diary.ts';
import type { DataFile, Truth } from './truth.ts';
import type { World } from './world.ts';

type Judged = World & { truth: Truth };

const OWN_DOING = 'Redshift loaded it a second time, with no advice involved';

/** A COPY that is run without a look must find no rows of its keys, not even those of an older content. */
export function judgeBlindCopy({ verdict, sandbox }: Judged, files: DataFile[], table: string): void {
  const held = files.filter(({ feed, key }) => feed.job.copiesOf(key, table).size > 0).map(({ key }) => key);
  const detail = `${table} already holds rows of ${nameKeys(held)}`;
  verdict.require('twice', 'a COPY that `recover` wrote', held.length === 0, sandbox.now(), detail);
}

/** The job may still load a file that a person was told to load or to put back. */
export function judgeJobLoad({ truth, verdict, sandbox }: Judged, change: Change): void {
  if (!('loaded' in change) || change.jobId === 0) return;
  const files = change.loaded.flatMap(({ key }) => truth.find(change.bucket, key) ?? []);
  const isDoubled = ({ feed, key, object }: DataFile) =>
    (feed.job.copiesOf(key, change.table).get(object.etag) ?? 0) > 1;
  // A restore takes away what was done on advice before it.
  const advised = files.filter(({ advisedAt = 0 }) => advisedAt > truth.restoredAt);
  const unadvised = files.filter((file) => isDoubled(file) && !advised.includes(file));
  if (unadvised.length > 0) verdict.count('Exempt files', OWN_DOING, unadvised.length);
  if (advised.length === 0) return;
  const doubled = advised.filter(isDoubled).map(({ key }) => key);
  const detail = `${change.table} now holds twice ${nameKeys(doubled)}`;
  verdict.require('twice', "a job's load of a file that a person handled", doubled.length === 0, sandbox.now(), detail);
}
