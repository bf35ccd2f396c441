import { stopServers } from './server.js';

export const mochaHooks: Mocha.RootHookObject = { afterAll: stopServers };

// The servers run in sessions of their own, so Ctrl-C or a timeout would leave them behind.
for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, () => void stopServers().finally(() => process.exit(1)));
}
