import type { JobFacts, S3Location } from '../memory/facts.ts';
import { mayBeCut } from './spelling.ts';

const FROM = /\bFROM\s+'(s3:\/\/(?:[^'\\]|''|\\.)*)'(?!')/is;
const JOB_CLAUSE = /\bJOB\s+CREATE\s+(?:"[^"]*"|\w+)(?:\s+AUTO\s+(?:ON|OFF))?\s*;?$|;$/i;

export function parseLocation(uri: string, length: 'whole' | 'may be cut' = 'whole'): S3Location | undefined {
  const [, bucket, prefix = ''] = /^s3:\/\/([^/]+)(?:\/(.*))?$/is.exec(uri) ?? [];
  return bucket && (length === 'whole' || !mayBeCut(uri)) ? { bucket, prefix } : undefined;
}

/** Reads a job's COPY, which Redshift may have cut short. Only the parts that are certainly whole come back. */
export function parseCopy(text: string): Pick<JobFacts, 'location' | 'target' | 'options'> {
  const from = FROM.exec(text);
  const before = text.slice(0, from?.index ?? 0);
  const after = text.slice(before.length + (from?.[0].length ?? 0)).trim();
  // A cut that falls inside a doubled quote looks like the literal's end.
  const uri = after || !mayBeCut(text) ? from?.[1]?.replace(/''|\\(.)/gs, (_, escaped = "'") => escaped) : undefined;
  return {
    location: parseLocation(uri ?? ''),
    target: /^\s*COPY\s+(.+?)\s*$/is.exec(before)?.[1],
    options: from && !mayBeCut(text) ? after.replace(JOB_CLAUSE, '').trim() : undefined,
  };
}

/** The bare name of the table in a COPY's target, as SYS_LOAD_HISTORY shows it. */
export function tableOf(target: string): string | undefined {
  const [, quoted, plain] = /^(?:(?:"(?:[^"]|"")*"|[^\s."(]+)\.)*(?:"((?:[^"]|"")*)"|([^\s."(]+))/.exec(target) ?? [];
  return quoted?.replaceAll('""', '"') ?? plain;
}
