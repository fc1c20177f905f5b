// Runs one measurement in a process of its own. bench/jobs.ts bundles and starts it.

import { readFile } from 'node:fs/promises';
import { runMonth } from './month/run.ts';
import { measureBigJob } from './scale/big-job.ts';
import { measureHistory } from './scale/history.ts';
import { measureLoad } from './scale/load.ts';
import { measureFleet, measureSteady } from './scale/steady.ts';

export const MEASUREMENTS = { runMonth, measureLoad, measureBigJob, measureSteady, measureFleet, measureHistory };

const [name, input, templatePath] = process.argv.slice(2) as [keyof typeof MEASUREMENTS, string, string];
const result = await MEASUREMENTS[name](JSON.parse(input), JSON.parse(await readFile(templatePath, 'utf8')));
process.stdout.write(JSON.stringify(result), () => process.exit());
