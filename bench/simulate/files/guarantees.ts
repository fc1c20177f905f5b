export const GUARANTEES = {
  accounted: 'Each file is in its table, or a finding names it',
  twice: 'No advice loads a file twice',
  green: 'Healthy means that nothing is missing',
  landed: '`landed` means that every file of the span is in its table',
  resolved: 'Nothing ends while its files are missing',
  wolf: 'Nothing pages when nothing is missing',
  history: 'The history says what happened, and counts nothing twice',
  mended: 'Doing all that is asked brings back health',
};

export type Guarantee = keyof typeof GUARANTEES;
