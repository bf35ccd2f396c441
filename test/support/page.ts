import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

/**
 * The console's server reads its page from dist/, even when it runs from source.
 * Workers inherit the note that it is built, so that none rebuilds it under another.
 */
export async function buildPage() {
  if (!process.env.ARGUS_TEST_PAGE_BUILT)
    await promisify(execFile)(process.execPath, [fileURLToPath(new URL('../../console/build.js', import.meta.url))]);
  process.env.ARGUS_TEST_PAGE_BUILT = '1';
}
