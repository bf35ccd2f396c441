import { NotFoundError, QueryError } from '../../profiles/core/errors.js';
import { describeError, failureOf } from './errors.js';
import { isJson, printable } from './output.js';

export const EXIT = { failed: 1, refused: 2, notFound: 3, different: 4 };

/** PostgreSQL's no_data_found. */
const NOT_FOUND = 'P0002';
/** Its classes for bad data, broken constraints and exceeded limits. */
const REFUSED = /^(22|23|54)/;

function exitCodeFor(error: unknown): number {
  const { code = '' } = failureOf(error);
  if (error instanceof QueryError || REFUSED.test(code)) return EXIT.refused;
  return error instanceof NotFoundError || code === NOT_FOUND ? EXIT.notFound : EXIT.failed;
}

/** For `--json` alone. It is one line, since it may follow the lines of `argus tail`. */
export function reportError(error: unknown): void {
  if (isJson()) console.log(printable(JSON.stringify({ error: failureOf(error) })));
}

function flush(stream: NodeJS.WriteStream): Promise<unknown> {
  return new Promise((resolve) => stream.write('', resolve));
}

/**
 * Runs a program's main function, reports its failure in one line, and exits even if interrupted work holds a
 * connection.
 */
export async function runToExit(main: () => Promise<unknown>): Promise<never> {
  // A reader that leaves early (`argus demo | head`) must not stop us from cleaning up.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE') throw error;
    });
  }
  try {
    await main();
  } catch (error) {
    reportError(error);
    console.error(`argus: ${printable(describeError(error))}`);
    process.exitCode = exitCodeFor(error);
  }
  await Promise.all([flush(process.stdout), flush(process.stderr)]);
  process.exit();
}
