import { type Logger, pino } from 'pino';
import { describeError, redact } from './errors.js';

/** Names the fields to keep, because `pg` hangs its whole client, settings and all, on some errors. */
function serializeError(error: unknown): object {
  const { code, detail, stack } = Object(error) as Record<string, unknown>;
  return { message: describeError(error), code, detail, stack };
}

/** JSON lines on standard error, which leaves standard output to a command's result. */
export function createLogger(level: string): Logger {
  return pino(
    {
      level,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: serializeError, error: serializeError },
      hooks: { streamWrite: redact },
    },
    process.stderr,
  );
}
