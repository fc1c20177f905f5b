import picomatch from 'picomatch';
import type { JobSettings } from '../../../config/settings.ts';
import type { FileRules } from './file.ts';
import { isMarker } from './markers.ts';

export function fileRules(job: JobSettings, prefix = ''): FileRules {
  // People write a glob for the whole key, for what follows the prefix, or for the file's name alone.
  const globs = job.ignore.map((glob) => (glob.includes('/') ? glob : `**/${glob}`));
  const matches = globs.length > 0 ? picomatch(globs, { dot: true, windows: false }) : undefined;
  const isIgnored = (key: string) => matches?.(key) || matches?.(key.slice(prefix.length));
  return {
    since: job.since,
    stallMs: job.thresholds.stall,
    manual: job.mode === 'manual',
    countsRows: job.volume !== 'none' && job.volume?.minRows !== undefined,
    isData: ({ key, size }) => size !== 0 && !isMarker(key) && !isIgnored(key),
  };
}
