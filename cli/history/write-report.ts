import { printable } from '../../shared/core/text.ts';
import type { Terminal } from '../common/terminal.ts';
import { writeUserFile } from '../common/user-file.ts';
import type { Past } from './gather.ts';
export async function writeReport(terminal: Terminal, path: string, past: Past): Promise<void> {
  terminal.progress('Drawing the report…');
  // No other command needs the charts, whose library is slow to load.
  const { pastPage } = await import('./report.ts');
  await writeUserFile(path, pastPage(past));
  terminal.err(printable(`The report is in ${path}.`));
}
