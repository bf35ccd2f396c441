import { levels, pino } from 'pino';

/** A logger that hands over each warning or error. `ARGUS_TEST_LOG` still shows the log. */
export function watchForWarnings(onWarning: (message: string, line: string) => void) {
  const shown = levels.values[process.env.ARGUS_TEST_LOG ?? ''] ?? Infinity;
  const write = (line: string) => {
    const { level, msg } = JSON.parse(line) as { level: number; msg: string };
    if (level >= shown) process.stdout.write(line);
    if (level >= levels.values.warn) onWarning(msg, line.trim());
  };
  return pino({ level: levels.labels[Math.min(shown, levels.values.warn)], base: null }, { write });
}
