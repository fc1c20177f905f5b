import type { Instant } from '../../../shared/core/time.ts';
import { unnumbered } from '../evidence.ts';
import type { Statement } from '../messages.ts';
import type { Incident, Status } from './commands.ts';
import { overdueGaps, owedGaps } from './delay.ts';
import { RESTORE_MS } from './mishaps-warehouse.ts';
import type { Story } from './story.ts';
import { describeGaps, type Gap, isInS3, isOpenAt, isRetired } from './truth.ts';
import { feedNamed } from './world.ts';

const WAITS = ['job-stalled', 'job-paused', 'files-unverified'];
const FILE_CODES = [...WAITS, 'load-failed', 'file-lost', 'file-overwritten'];
const RECOVERIES = ['Resolved', 'Came and went'];

/** The missing files that an incident or an alarm has been about, and when each was last seen to be so. */
type About = Map<Gap, Instant>;

/** Holds each announced recovery against the files that its incident was about. */
export class EndingJudge {
  #story: Story;
  #about = new Map<string, About>();
  #warnings = new Set<string>();
  /** For each numbered alarm, the incidents that it may have fired for, each as a name in `#about`. */
  #firedFor = new Map<string, string[]>();

  constructor(story: Story) {
    this.#story = story;
  }

  /** Call it after judging what was said before this reading. */
  noteOpen({ incidents }: Status): void {
    this.#forgetWarnings(incidents);
    const fresh = [...this.#firedFor].filter(([, names]) => names.length === 0);
    for (const incident of incidents) {
      const { code, subject, severity } = incident;
      const alarm = feedNamed(this.#story, subject) ? `job/${subject}` : `warehouse/${code}`;
      const gaps = this.#gapsOf(incident);
      // A problem that has only been silenced, and then unproven, is not what an alarm fired for.
      const mayPage = !incident.silenced && incident.latest !== 'unknown';
      const numbered = fresh.filter(([key]) => severity === 'critical' && unnumbered(key) === alarm);
      for (const [key, names] of numbered) names.push(`${key} ${code}`);
      const alarms = [
        ...(severity === 'critical' && mayPage ? [alarm] : []),
        ...numbered.map(([key]) => `${key} ${code}`),
      ];
      for (const name of [`${code} ${subject}`, ...alarms]) {
        const about: About = this.#about.get(name) ?? new Map();
        for (const gap of gaps) about.set(gap, this.#story.sandbox.now());
        this.#about.set(name, about);
      }
    }
  }

  /** `after` is the first reading of `status` since. */
  judgeStatement({ code, subject, label = '', ends }: Statement, at: Instant, after: Status): void {
    const { verdict } = this.#story;
    if (code === 'restore-verified') {
      const undone = owedGaps(this.#story).filter((gap) => gap.undone && gap.from + RESTORE_MS < at);
      verdict.require('resolved', '"Restore verified"', undone.length === 0, at, describeGaps(undone));
    }
    if (!ends) return;
    // After a lost receipt, an earlier incident's ending is told again beside the one that has been open since.
    const current = after.incidents.find((each) => each.code === code && each.subject === subject);
    const seenAts = [...(this.#about.get(`${code} ${subject}`)?.values() ?? [])];
    if (label === 'Came and went' && current && seenAts.some((time) => time >= Date.parse(current.openedAt))) return;
    const named = this.#take(`${code} ${subject}`, at);
    if (!RECOVERIES.includes(label) || ![...FILE_CODES, 'restore-incomplete'].includes(code)) return;
    const isOpen = (other: string) => after.incidents.some((each) => each.code === other && each.subject === subject);
    // A pause does end when its backlog becomes a stall, and a wait ends when the job rejects the file.
    if (code === 'job-paused' && isOpen('job-stalled')) return;
    const mayBeRejected = WAITS.includes(code) && isOpen('load-failed');
    const left = named.filter(
      ({ file }) => !(mayBeRejected && (file.object.bad || !isInS3(file) || file.advisedAt !== undefined)),
    );
    const missing = [...new Set([...left, ...this.#unnamed(subject, at, after)])];
    verdict.require('resolved', '"Resolved"', missing.length === 0, at, `${code} ${subject}: ${describeGaps(missing)}`);
  }

  notePage(alarm: string): void {
    if (alarm !== unnumbered(alarm)) this.#firedFor.set(alarm, []);
  }

  /** A numbered alarm stands for one failure, and its feed's own alarm for all of them. */
  judgeAlarmOk(alarm: string, at: Instant): void {
    const candidates = (this.#firedFor.get(alarm) ?? [alarm]).map((name) => this.#take(name, at));
    this.#firedFor.delete(alarm);
    const missing = candidates.some((gaps) => gaps.length === 0) ? [] : candidates.flat();
    this.#story.verdict.require(
      'resolved',
      'an alarm OK',
      missing.length === 0,
      at,
      `${alarm}: ${describeGaps(missing)}`,
    );
  }

  /** A warning has no alarm to outlive lost state. One that opens later is not about the files that left no trace. */
  #forgetWarnings(open: Incident[]): void {
    const { truth, exemptions } = this.#story;
    for (const name of this.#warnings) {
      if (open.some(({ code, subject }) => `${code} ${subject}` === name)) continue;
      const about = this.#about.get(name);
      for (const [gap, seenAt] of about ?? []) {
        if (seenAt <= truth.stateLostAt && exemptions.reasonFor(gap)) about?.delete(gap);
      }
    }
    for (const { code, subject, severity } of open) {
      this.#warnings[severity === 'warning' ? 'add' : 'delete'](`${code} ${subject}`);
    }
  }

  #gapsOf({ code, subject, evidence }: Incident): Gap[] {
    const story = this.#story;
    const feed = feedNamed(story, subject);
    if (feed) {
      const named = FILE_CODES.includes(code) ? (evidence.firstFiles ?? []) : [];
      return story.truth.missing(feed).filter(({ file }) => named.includes(file.key));
    }
    const failures = evidence.failures?.filter(({ reason }) => ['files-lost', 'not-caught-up'].includes(reason)) ?? [];
    const feeds = new Set(failures.flatMap((each) => feedNamed(story, each.subject) ?? []));
    // While no check runs, `status` repeats a verdict that is not about what a later restore undid.
    const checkedAt = story.witness.checks.at(-1)?.from ?? 0;
    return [...feeds]
      .flatMap((each) => owedGaps(story, each))
      .filter(({ undone, from }) => undone && from <= checkedAt);
  }

  /** A finding names only its first files. When a job's last finding ends, it was about all that are long missing. */
  #unnamed(subject: string, at: Instant, { incidents, status }: Status): Gap[] {
    const feed = feedNamed(this.#story, subject);
    const isLast = feed && !incidents.some((each) => (feedNamed(this.#story, each.subject) ?? feed) === feed);
    return isLast && status !== 'unknown' ? overdueGaps(this.#story, [feed]).filter((gap) => isOpenAt(gap, at)) : [];
  }

  #take(name: string, at: Instant): Gap[] {
    const { lossAcceptedAt } = this.#story.truth;
    const about = [...(this.#about.get(name) ?? [])];
    this.#about.delete(name);
    // Whoever accepts that state was lost accepts that what was open then is forgotten.
    const remembered = about.filter(([, seenAt]) => seenAt > lossAcceptedAt || lossAcceptedAt > at);
    return remembered.map(([gap]) => gap).filter((gap) => isOpenAt(gap, at) && !isRetired(gap.file));
  }
}
