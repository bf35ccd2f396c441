// Imported for its signal handlers, which stop the servers on Ctrl-C.
import '../support/hooks.js';
import { bundleEngine } from '../support/bundled.js';
import { Database } from '../support/database.js';
import { stopServers } from '../support/server.js';

/** Runs a long test outside Mocha, and exits with 0 if it passed. */
export async function longRun(test: () => Promise<boolean>) {
  // It may share the machine with others, and only a hang should fail it.
  Database.syncSeconds = 150;
  await bundleEngine();
  const passed = await test().finally(stopServers);
  process.exit(passed ? 0 : 1);
}
