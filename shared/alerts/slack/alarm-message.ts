import { withStage } from '../../core/command-line.ts';
import { describeTime, type Instant } from '../../core/time.ts';
import { MONITOR_ALARMS, type MonitorAlarm } from '../cloudwatch/monitor-alarms.ts';
import { dashboardUrl } from '../links.ts';
import { footnote, link, markup, runbookNote, type Sender, type SlackMessage } from './blocks.ts';

export interface AlarmChange {
  alarm: MonitorAlarm;
  firing: boolean;
  at: Instant;
}

/** One of the monitor's own alarms. */
export function alarmMessage({ alarm, firing, at }: AlarmChange, { home, stage }: Sender): SlackMessage {
  const { title, advice } = MONITOR_ALARMS[alarm];
  const [mark, lead] = firing ? ['🔴', 'ingest-watch needs attention'] : ['✅', 'ingest-watch alarm ended'];
  const where = `stage ${stage} (${home.account}, ${home.region})`;
  const dashboard = dashboardUrl(home, stage);
  const runbook = runbookNote(dashboard, `monitor-${alarm}`);
  return {
    text: `${mark} ${lead}: ${title}, in ${where}`,
    blocks: [
      markup(`${mark} *${lead}: ${title}*`),
      ...(firing ? [markup(withStage(advice, stage))] : []),
      footnote([where, describeTime(at), firing ? runbook : dashboard && link(dashboard, 'Dashboard')]),
    ],
  };
}
