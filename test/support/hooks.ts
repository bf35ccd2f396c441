import { beginTest, endTest } from './incidents.js';
import { stopServers } from './server.js';

export const mochaHooks: Mocha.RootHookObject = {
  beforeEach(this: Mocha.Context) {
    beginTest(this.currentTest!);
  },
  afterEach(this: Mocha.Context) {
    // Unlike a throw, this fails the test and lets the others run.
    const incidents = endTest();
    if (incidents) (this.test as Mocha.Hook).error(incidents);
  },
  async afterAll() {
    const incidents = endTest();
    await stopServers();
    if (incidents) throw incidents;
  },
};

// The servers run in sessions of their own, so Ctrl-C or a timeout would leave them behind.
for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, () => void stopServers().finally(() => process.exit(1)));
}
