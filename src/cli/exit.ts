import { describeError } from './errors.js';

function flush(stream: NodeJS.WriteStream): Promise<unknown> {
  return new Promise((resolve) => stream.write('', resolve));
}

/** Runs a program's main function, reports its failure in one line, and exits even if interrupted work holds a connection. */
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
    console.error(`argus: ${describeError(error)}`);
    process.exitCode = 1;
  }
  await Promise.all([flush(process.stdout), flush(process.stderr)]);
  process.exit();
}
