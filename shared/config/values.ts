import { Cron } from 'croner';
import * as z from 'zod';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../core/time.ts';

export const REGION = /^[a-z]{2,4}(-[a-z]+)+-\d+$/;
const DURATION = /^(?=\d)(?:(\d{1,4})d ?)?(?:(\d{1,5})h ?)?(?:(\d{1,6})m)?$/;
const DURATION_FORMS = 'expected a duration such as 15m, 4h, 1h30m or 7d';
export const CRON_FORMS =
  'expected five cron fields (minute hour day month weekday) that can occur, such as "0 6 * * 1-5"';
const MOMENT = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)? ?(?:Z|[+-]\d\d:\d\d))?$/;
const MOMENT_FORMS = 'expected a date such as 2026-12-15, or a time with its zone such as 2026-12-15T09:00Z';

/** In milliseconds. A bare number is refused, since its unit would be a guess. */
export const durationOrZero = z
  .string({ error: DURATION_FORMS })
  .regex(DURATION, { error: DURATION_FORMS })
  .transform((text) => {
    const [, days = 0, hours = 0, minutes = 0] = DURATION.exec(text) ?? [];
    return Number(days) * DAY_MS + Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS;
  });

export const duration = durationOrZero.refine((durationMs) => durationMs > 0, {
  error: 'expected a duration of at least 1m',
});

export const date = z.iso.date({ error: 'expected a date such as 2026-12-25' });

/** An instant. A date alone means midnight UTC. */
export const moment = z
  .string({ error: MOMENT_FORMS })
  .regex(MOMENT, { error: MOMENT_FORMS, abort: true })
  .refine((text) => date.safeParse(text.slice(0, 10)).success, { error: MOMENT_FORMS })
  .transform((text) => Date.parse(text.replace(' ', 'T').replace(' ', '')))
  .refine(Number.isFinite, { error: MOMENT_FORMS });

function succeeds(attempt: () => unknown): boolean {
  try {
    return Boolean(attempt());
  } catch {
    return false;
  }
}

/** Five fields exactly: the library would read AWS's six as seconds first. Whether it can occur is asked apart. */
export const cron = z
  .string({ error: CRON_FORMS })
  .regex(/^\s*\S+(\s+\S+){4}\s*$/, { error: CRON_FORMS, abort: true })
  .refine((text) => succeeds(() => new Cron(text)), { error: CRON_FORMS });

export const timezone = z
  .string()
  .refine((timeZone) => succeeds(() => new Intl.DateTimeFormat('en', { timeZone })), {
    error: 'expected a time zone such as UTC or America/New_York',
  })
  .default('UTC');

export function shaped(pattern: RegExp, form: string): z.ZodString {
  return z.string({ error: `expected ${form}` }).regex(pattern, { error: `expected ${form}` });
}

/** YAML reads a key with nothing under it as null, which is what commenting out its lines leaves. */
export function orEmpty<Schema extends z.ZodType>(schema: Schema, empty: z.input<Schema>): z.ZodType<z.output<Schema>> {
  return z.preprocess((value) => value ?? empty, schema).meta({ mayBeEmpty: true });
}

const SIZE = /^(\d{1,15}(?:\.\d{1,6})?) ?(?:([kmgt])(i?))?b$/i;
const SIZE_FORMS = 'expected a size such as 500kB, 10MB or 1GiB, or a whole number of bytes';

/** In bytes. */
export const size = z.union(
  [
    z.int().min(1),
    z
      .string()
      .regex(SIZE, { error: SIZE_FORMS })
      .transform((text) => {
        const [, amount, unit = '', binary] = SIZE.exec(text) ?? [];
        const power = unit ? 'kmgt'.indexOf(unit.toLowerCase()) + 1 : 0;
        return Math.round(Number(amount) * (binary ? 1024 : 1000) ** power);
      }),
  ],
  { error: SIZE_FORMS },
);
