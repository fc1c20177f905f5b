import { type Blindness, blindnessOf, type Sight } from './reading.ts';

/** `warn` leaves the exit status alone. */
export type Verdict = 'pass' | 'warn' | 'unknown' | 'fail';

/** One thing that `doctor` tried. */
export interface Trial {
  /** Fixed words only, since it goes into reports. Names belong in `detail`. */
  name: string;
  verdict: Verdict;
  detail?: string;
  cure?: string;
  commands?: string[];
}

const WORST_FIRST: Verdict[] = ['fail', 'unknown', 'warn', 'pass'];

export function worstVerdict(trials: Trial[]): Verdict {
  return WORST_FIRST.find((verdict) => trials.some((each) => each.verdict === verdict)) ?? 'pass';
}

/** An outage or a timeout proves nothing about the setup. */
export function blindTrial(name: string, { cause, cure, commands, transient }: Blindness): Trial {
  if (transient)
    return { name, verdict: 'unknown', detail: cause, cure: 'Try again. If it lasts, look into the cause.' };
  // These cures are written for findings, and some send their reader here.
  const own = cure.replace(/ `ingest-watch doctor` [^.]*\./, '');
  return { name, verdict: 'fail', detail: cause, cure: own, ...(commands && { commands }) };
}

export function trialOf(name: string, sight: Sight, detail?: string): Trial {
  const blindness = blindnessOf(sight);
  return blindness ? blindTrial(name, blindness) : { name, verdict: 'pass', detail };
}

/** For what the monitor can work without, and says what is then lost. */
export function optional(trial: Trial, loss: string): Trial {
  return trial.verdict === 'pass' ? trial : { ...trial, verdict: 'warn', cure: `${trial.cure} ${loss}` };
}
