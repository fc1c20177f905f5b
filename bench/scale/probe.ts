// Runs the check function's bundle, or the command line, alone in this process, and reports what that took.
import { writeSync } from 'node:fs';

const [mode, file = '', ...rest] = process.argv.slice(2);

process.on('exit', () => {
  const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
  writeSync(1, `\n${JSON.stringify({ peakMb: maxRSS / 1024, cpuMs: (userCPUTime + systemCPUTime) / 1000 })}`);
});

if (mode === 'cli') {
  process.argv = [process.execPath, file, ...rest];
  await import(file);
  // Its own exit status tells of the warehouse's health.
  process.on('exit', () => (process.exitCode = 0));
} else {
  const { handler } = await import(file);
  const [warehouse = '', checks] = rest;
  for (let check = 0; check < Number(checks); check++) {
    const body = JSON.stringify({ warehouse: JSON.parse(warehouse), at: Date.now(), fleetSize: 100 });
    const event = { Records: [{ body, attributes: { ApproximateReceiveCount: '1' } }] };
    await handler(event, { getRemainingTimeInMillis: () => 180_000 });
  }
}
