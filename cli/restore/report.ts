import manifest from '../../package.json' with { type: 'json' };
import { describeSpan, type Instant, isoTime } from '../../shared/core/time.ts';
import type { Warehouse } from '../../shared/core/warehouse.ts';
import { describeSource } from '../../shared/restore/restore.ts';
import { type RestoreResult, worstVerdict } from '../../shared/restore/result.ts';
import type { Verification } from './follow.ts';
import { type Html, html } from './html.ts';
import { drawTimeline } from './timeline.ts';

const STYLE = html`<style>
  body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 900px; margin: 2.5rem auto; padding: 0 1rem;
    overflow-wrap: anywhere; print-color-adjust: exact; }
  h1 { font-size: 1.6rem; margin: 0; } h2 { font-size: 1.15rem; margin-top: 2rem; } h3 { font-size: 1rem; margin: 0; }
  p { margin: .5rem 0; } ul { margin: 0; padding-left: 1.1rem; }
  dl { display: grid; grid-template-columns: minmax(7rem, 11rem) 1fr; gap: .2rem 1rem; margin: .6rem 0; }
  dt, footer, .faint { color: #59636e; fill: #59636e; } dd { margin: 0; }
  section { border: 1px solid #d1d9e0; border-radius: 6px; padding: .9rem 1rem; margin: .8rem 0; break-inside: avoid; }
  code { font: 13px ui-monospace, monospace; } footer { margin-top: 2rem; font-size: 13px; }
  .badge { color: #fff; border-radius: 4px; padding: .1em .55em; font-weight: 600; text-transform: uppercase; }
  .pass { background: #1a7f37; fill: #1a7f37; } .fail { background: #cf222e; fill: #cf222e; }
  .unknown { background: #9a6700; fill: #9a6700; } .restore { fill: #0969da; } .undone { fill: #eef1f4; }
  svg { width: 100%; font-size: 13px; } line { stroke: #8c959f; stroke-dasharray: 3 3; }
</style>`;

const MEANINGS = {
  pass: 'Every feed has caught up.',
  fail: 'Ingestion has not fully recovered.',
  unknown: 'Recovery is not proven.',
};

const LABELS: Record<string, string> = { firstFiles: 'file names', firstTables: 'table names' };

const exactTime = (time: Instant | undefined) =>
  time === undefined ? undefined : `${isoTime(time).slice(0, 19).replace('T', ' ')} UTC`;

function shown(value: unknown): Html {
  if (Array.isArray(value)) return html`<ul>${value.map((each) => html`<li><code>${String(each)}</code></li>`)}</ul>`;
  return typeof value === 'object' ? html`<code>${JSON.stringify(value)}</code>` : html`${String(value)}`;
}

function definitions(entries: [string, unknown][]): Html {
  const filled = entries.filter(([, value]) => value !== undefined && String(value) !== '');
  return html`<dl>${filled.map(([term, value]) => html`<dt>${term}</dt><dd>${shown(value)}</dd>`)}</dl>`;
}

function resultSection(result: RestoreResult): Html {
  const { subject, verdict, reason, summary, evidence, nextStep, commands = [] } = result;
  const inWords = (key: string) => LABELS[key] ?? key.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  return html`<section>
    <h3><span class="badge ${verdict}">${verdict}</span> ${subject.name} <span class="faint">${reason}</span></h3>
    <p>${summary}</p>
    ${definitions([
      ...Object.entries(evidence).map(([key, value]): [string, unknown] => [inWords(key), value]),
      ['caught up at', exactTime(result.caughtUpAt)],
      ['acknowledged at', exactTime(result.acknowledgedAt)],
    ])}
    ${verdict !== 'pass' && html`<p><b>Next:</b> ${nextStep}</p>`}
    ${commands.map((command) => html`<p><code>${command}</code></p>`)}
  </section>`;
}

/** One page with no script, which fetches nothing. */
export function reportPage(warehouse: Warehouse, verification: Verification, recoveryMs: number | undefined): string {
  const { restore, results, checkedAt } = verification;
  const { kind, name, account, region } = warehouse;
  const verdict = worstVerdict(results);
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Restore of ${name}: ${verdict}</title>
${STYLE}
<h1>Restore of ${name}</h1>
<p><span class="badge ${verdict}">${verdict}</span> ${MEANINGS[verdict]}</p>
${definitions([
  ['Time to recover', recoveryMs === undefined ? 'not established' : describeSpan(recoveryMs)],
  ['Warehouse', `${kind} ${name}, account ${account}, ${region}`],
  ['Restored from', restore && describeSource(restore.call?.source)],
  ['Snapshot taken', exactTime(restore?.snapshot?.at)],
  ['Started', exactTime(restore?.startedAt)],
  ['Started by', restore?.call?.by],
  ['Ended', restore && (exactTime(restore.endedAt) ?? 'not recorded')],
  ['Verified', exactTime(checkedAt)],
])}
${restore && html`<h2>Timeline</h2>${drawTimeline(restore, results, checkedAt)}`}
<h2>Results</h2>
${results.map(resultSection)}
<footer>
  Written by ingest-watch ${manifest.version}, from CloudTrail, Redshift's system views and listings of S3. It counts
  files and tables, and reads no row of data. The time to recover runs from the start of the restore until the last
  feed caught up, or until its end if that is known and later. Times are in UTC, and the span before the start is not
  drawn to scale.
</footer>
</html>
`.text;
}
