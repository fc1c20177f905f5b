import type { DeclaredVolume } from '../../../config/schema.ts';
import { type Assessment, clear, firing, inconclusive, notApplicable, withMending } from '../../../core/finding.ts';
import { describeBytes } from '../../../core/text.ts';
import { DAY_MS, describeTime } from '../../../core/time.ts';
import { touchesHoliday } from '../../../patterns/calendar.ts';
import { describeComparison } from '../../../patterns/volume.ts';
import { type Asked, inRows, orAccept } from './asked.ts';
export function shortfallIn(
  { rows, bytes }: { rows: number; bytes: number },
  { minRows = 0, minBytes = 0 }: DeclaredVolume,
): string | undefined {
  if (rows < minRows) return `${inRows(rows)}, where at least ${minRows} are declared`;
  return bytes < minBytes
    ? `${describeBytes(bytes)}, where at least ${describeBytes(minBytes)} is declared`
    : undefined;
}

export function volumeDrop(asked: Asked): Assessment {
  const { table, subject, settings, read, readAt, acceptedThrough } = asked;
  const [{ volume, daysOff }, { delivery, volume: verdict } = {}] = [settings, table.patterns];
  const nextStep = `Ask whoever supplies its loader whether that is all. A later load of the usual size ends this.${orAccept(asked, 'If it is right')}`;
  if (volume === 'none')
    return notApplicable('volume-drop', subject, 'The configuration expects no particular volume.');
  if (volume) {
    if (!delivery) return inconclusive('volume-drop', subject, 'No delivery is whole yet.', read);
    const [shortfall, { firstAt, lastAt, rows, bytes }] = [shortfallIn(delivery, volume), delivery];
    if (!shortfall || lastAt <= acceptedThrough)
      return withMending(clear('volume-drop', subject, read), { cures: [lastAt] });
    const summary = `The loads of ${describeTime(firstAt)} brought ${shortfall}.`;
    return firing('volume-drop', subject, { since: firstAt, summary, evidence: { rows, bytes, ...volume }, nextStep });
  }
  const { latest, drop, isAdopted } = verdict ?? {};
  if (!latest) return inconclusive('volume-drop', subject, 'The usual rows are not known yet.', read);
  if (isAdopted)
    return notApplicable('volume-drop', subject, 'The smaller size has lasted, and is now taken as usual.');
  // A span goes on holding what was accepted for a day.
  const isAccepted =
    drop &&
    acceptedThrough >= (latest.isSpan ? Math.max(drop.since, Math.min(readAt, latest.until) - DAY_MS) : latest.until);
  if (!drop || isAccepted)
    return withMending(clear('volume-drop', subject, read), { cures: latest.isSpan ? [] : [latest.until] });
  if (touchesHoliday(latest.from, latest.until, daysOff))
    return inconclusive('volume-drop', subject, 'It is a holiday.', read);
  return firing('volume-drop', subject, {
    severity: 'warning',
    since: drop.since,
    summary: `The loads ${latest.isSpan ? 'since' : 'of'} ${describeTime(latest.from)} brought ${describeComparison(latest, inRows)}.`,
    evidence: { rows: latest.bytes, usualLowRows: latest.low, usualHighRows: latest.high },
    sharedCause: 'have had far fewer rows than usual',
    nextStep,
  });
}
