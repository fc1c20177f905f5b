import { readFileSync } from 'node:fs';
import { withStage } from '../shared/core/command-line.ts';
import { DEFAULT_STAGE } from '../shared/core/names.ts';

/** The path holds from this folder and from dist/. */
const DOCS = new URL('../docs/', import.meta.url);
/** Each `###` section of these is about one finding, or one of the monitor's alarms. */
const PAGES = ['runbook.md', 'metrics-and-alarms.md'];

function sectionsOf(page: string): string[] {
  const text = readFileSync(new URL(page, DOCS), 'utf8').replaceAll('\r\n', '\n');
  return text.split(/^(?=#{2,3} )/m).filter((section) => section.startsWith('### '));
}

/** A link within the manual leads nowhere from the console, so it names its page instead. */
function withPlainLinks(markdown: string): string {
  return markdown.replace(/\[([^\]]+)\]\((?!https:)([^)#]*)[^)]*\)/g, (_link, label: string, page: string) =>
    page ? `${label} (docs/${page})` : label,
  );
}

/** The sections as Markdown, with their commands made out for this stage. */
export function runbookSections(stage: string): string[] {
  const defaultStage = new RegExp(`(?<=--stage |ingest-watch-)(${DEFAULT_STAGE}\\b|<stage>)`, 'g');
  return PAGES.flatMap(sectionsOf).map((section) =>
    withStage(withPlainLinks(section).replace(defaultStage, stage), stage).trim(),
  );
}
