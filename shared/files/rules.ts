import picomatch from 'picomatch';
import type { JobSettings } from '../config/settings.ts';
import type { FileRules } from './ledger.ts';

/** What Spark and Hadoop write beside the data. */
const MARKER =
  /(^|\/)(_SUCCESS|_(common_)?metadata|_(started|committed)_[^/]*|[._][^/]*\.crc)$|(^|\/)(_temporary|_spark_metadata|\.spark-staging[^/]*)\/|_\$folder\$$/;

export function fileRules(job: JobSettings, prefix = ''): FileRules {
  // People write a glob for the whole key, for what follows the prefix, or for the file's name alone.
  const globs = job.ignore.map((glob) => (glob.includes('/') ? glob : `**/${glob}`));
  const matches = globs.length > 0 ? picomatch(globs, { dot: true, windows: false }) : undefined;
  const isIgnored = (key: string) => matches?.(key) || matches?.(key.slice(prefix.length));
  return {
    since: job.since,
    stallMs: job.thresholds.stall,
    manual: job.mode === 'manual',
    isData: ({ key, size }) => size !== 0 && !MARKER.test(key) && !isIgnored(key),
  };
}
