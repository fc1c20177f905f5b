/** Words of Redshift's own that tell one message from another. Any other word could be a name or a value. */
const WORDS = new Set(
  `a access active an and are assume at attribute be because been bucket by bytes can cannot change changed channel
  character characters column columns copy could credentials data database ddl deleted denied detected does dropped
  duplicate duplicates due error event exceeded exceeds exist failed file files filter for found from has have iam in
  inactive integration internal invalid is it job key keys large length limit load long maximum missing name no not
  notification of on or permission primary refresh replicate replicated required resync role row rows s3 schema size
  source supported sync table tables the this to too type unable unsupported value was with without`.split(/\s+/),
);

/** A message's wording, with whatever is quoted or is not in the vocabulary left out. */
export function wordingOf(message: string): string {
  const words = message
    .replace(/["'`].*["'`]/s, ' … ')
    .toLowerCase()
    .split(/\s+/)
    .map((word) => word.replace(/[.,:;]$/, ''))
    .filter(Boolean);
  return words
    .map((word) => (WORDS.has(word) ? word : '…'))
    .join(' ')
    .replace(/…( …)+/g, '…');
}

/** A value of one of AWS's own enumerations, such as a state, provided that it looks like one. */
export function enumerated(value: string | undefined): string {
  if (!value) return '(blank)';
  return /^([A-Za-z]|S3)[A-Za-z_ -]{0,39}$/.test(value) ? value : '(other)';
}

/** How often each value occurs. */
export function tally(values: string[]): Record<string, number> {
  const totals = new Map<string, number>();
  for (const value of values) totals.set(value, (totals.get(value) ?? 0) + 1);
  return Object.fromEntries(totals);
}
