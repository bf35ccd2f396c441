// Mocha's workers end their servers after each file.
// So the servers that files share are started here, one for each worker.
import { compile } from './compiled.js';
import { buildPage } from './page.js';
import { chooseServer, stopServers } from './server.js';

/** As in the `test` script. */
const JOBS = 3;

export async function mochaGlobalSetup() {
  await Promise.all([buildPage(), compile()]);
  const servers = await Promise.all(Array.from({ length: JOBS }, chooseServer));
  process.env.ARGUS_TEST_SERVERS = servers.map(({ url }) => url).join(' ');
}

export const mochaGlobalTeardown = stopServers;
