// Keeps the check function's bundle warm in this process, as Lambda does, and reports what each invocation took.
import { createInterface } from 'node:readline';
import type { SQSEvent } from 'aws-lambda';

export interface Invocation {
  event: SQSEvent;
  /** Simulated time less real time. */
  offsetMs: number;
}

export interface ProcessUsage {
  /** Since the process began. */
  peakMb: number;
  cpuMs: number;
}

/** More than the function has, so that other work on the machine cannot cut a check short. */
const TIME_ALLOWED_MS = 900_000;

let offsetMs = 0;
const realNow = Date.now;
Date.now = () => realNow() + offsetMs;

const { handler } = await import(process.argv[2] ?? '');

for await (const line of createInterface(process.stdin)) {
  const invocation: Invocation = JSON.parse(line);
  offsetMs = invocation.offsetMs;
  const before = process.cpuUsage();
  await handler(invocation.event, { getRemainingTimeInMillis: () => TIME_ALLOWED_MS });
  const { user, system } = process.cpuUsage(before);
  const usage: ProcessUsage = { peakMb: process.resourceUsage().maxRSS / 1024, cpuMs: (user + system) / 1000 };
  console.log(JSON.stringify({ usage }));
}
