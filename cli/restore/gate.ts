import type { CheckResult } from '../../shared/check.ts';
import type { Finding, Subject } from '../../shared/findings/finding.ts';
import type { Report } from '../../shared/findings/report.ts';
import { restoresUnseen, restoreUnproven } from '../../shared/restore/findings.ts';
import { currentRestore } from '../../shared/restore/restore.ts';
import type { Runtime } from '../../shared/runtime.ts';
import { DAY_MS, SECOND_MS } from '../../shared/time.ts';
import type { Warehouse } from '../../shared/warehouse.ts';
import { lookNow } from '../look.ts';
import type { TargetOptions } from '../target.ts';
import { restoreFinder } from './find.ts';

/** As far back as Redshift's history can say what a restore undid. A slow CloudTrail must not hold up a pipeline. */
const REACH = { lookBackMs: 7 * DAY_MS, timeLimitMs: 10 * SECOND_MS };

const subjectOf = ({ warehouse }: Report): Subject => ({ kind: 'warehouse', name: warehouse.name });

function withNotice(report: Report, notice: Finding): Report {
  const others = report.findings.filter(({ code }) => code !== notice.code);
  return { ...report, findings: [...others, notice] };
}

function isNewlyRestoredCluster({ memory, report }: CheckResult): boolean {
  const { restoreStatus, createdAt = 0 } = memory.warehouse ?? {};
  return restoreStatus !== undefined && report.checkedAt - createdAt < REACH.lookBackMs;
}

/** Only a failure, or a feed that is catching up, changes what the ordinary look said. */
function withVerdict(ordinary: Report, { report: judged, memory }: CheckResult): Report {
  // That notice says to wait for the verdict, which is here.
  const report = { ...judged, findings: judged.findings.filter(({ code }) => code !== 'restore-started') };
  const { results = [], startedAt = report.checkedAt } = currentRestore(memory) ?? {};
  if (results.some(({ verdict }) => verdict === 'fail')) return report;
  if (results.every(({ verdict }) => verdict === 'pass')) return ordinary;
  const isCatchingUp = results.some(({ reason }) => reason === 'catching-up');
  return withNotice(isCatchingUp ? report : ordinary, restoreUnproven(subjectOf(report), results, startedAt));
}

/**
 * Checks a warehouse of which no stack has told. Redshift's record goes on showing the loads that a restore undid, so
 * CloudTrail is asked meanwhile, and a recent restore is judged in a second look, which reads as far as `verify` does.
 */
export function checkerWithRestores(
  runtime: Runtime,
  warehouses: Warehouse[],
  options: TargetOptions & { feed?: string },
): (warehouse: Warehouse) => Promise<Report> {
  const findRestores = restoreFinder(runtime, warehouses, REACH);
  const onlyFeed = options.feed;
  return async (warehouse) => {
    const [ordinary, { signals, gap }] = await Promise.all([
      lookNow(runtime, warehouse, options, { onlyFeed }),
      findRestores(warehouse),
    ]);
    const { report } = ordinary;
    if (signals.length > 0 || isNewlyRestoredCluster(ordinary)) {
      const request = { mode: 'audit', onlyFeed, restoreNews: { signals } } as const;
      return withVerdict(report, await lookNow(runtime, warehouse, options, request));
    }
    if (!gap || warehouse.kind === 'cluster') return report;
    return withNotice(report, restoresUnseen(subjectOf(report), { ...gap, since: report.checkedAt }));
  };
}
