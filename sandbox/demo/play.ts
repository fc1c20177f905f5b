import type { Terminal } from '../../cli/common/terminal.ts';
import { count } from '../../shared/core/text.ts';
import { Sandbox } from '../sandbox.ts';
import { shortAlarmName, Transcript } from '../transcript.ts';
import type { Chapter } from './chapter.ts';
import { Screen } from './screen.ts';
import { CHAPTERS } from './story.ts';

function summarise(sandbox: Sandbox): string {
  const { home, server } = sandbox;
  const messages = [...server.webhooks.values()].flatMap((webhook) => webhook.messages).length;
  const raised = home.alarms.history.filter(({ to }) => to === 'ALARM').length;
  const firing = [...home.alarms.byName.values()].filter(({ state }) => state === 'ALARM').length;
  return (
    `${count(messages, 'Slack message')} and ${count(raised, 'alarm')}, ${firing || 'none'} still firing. ` +
    `The monitor's SQL added $${sandbox.meter().usd.redshift?.toFixed(2)} of Redshift compute, by the billing model.`
  );
}

function throwFailures({ home }: Sandbox): void {
  for (const { name, failures } of home.functions.values()) {
    if (failures[0]) throw new Error(`The function ${name} failed: ${failures[0].error.message}`);
  }
}

async function playChapter({ title, start, end, play }: Chapter, screen: Screen): Promise<void> {
  const sandbox = await Sandbox.start({ start });
  const transcript = new Transcript(sandbox);

  async function at(time: string, narration: () => string): Promise<void> {
    await sandbox.advanceTo(time);
    throwFailures(sandbox);
    for (const entry of transcript.next()) {
      if (entry.kind === 'slack') screen.slack(entry);
      else screen.alarm(entry, shortAlarmName(sandbox, entry.name));
    }
    screen.narration(sandbox.now(), narration());
  }

  try {
    screen.gap();
    screen.paragraph(title, ['bold', 'underline']);
    await play({ sandbox, at: (time, narration) => at(time, () => narration) });
    await at(end, () => summarise(sandbox));
  } finally {
    await sandbox.close();
  }
}

export async function playDemo(terminal: Terminal): Promise<void> {
  const screen = new Screen(terminal);
  screen.paragraph('ingest-watch demo', 'bold');
  screen.paragraph(
    'The real functions, SDK clients and SQL run against an AWS simulated in this process. ' +
      'No account is touched. Every message and alarm below is what came out.',
  );
  for (const chapter of CHAPTERS) await playChapter(chapter, screen);
  screen.gap();
  screen.paragraph('To look at your own warehouses, with nothing deployed: ingest-watch check');
}
