import { expect } from 'chai';
import { useDatabase } from '../support/database.js';
import { LOST_CONNECTION } from '../support/incidents.js';
import { cutConnections } from '../tools/connections.js';
import { EngineProcess } from '../tools/engine-process.js';
import { expectRecovery, story } from '../tools/expectations.js';
import { LARGE, TABLES, useEngine } from '../tools/fixtures.js';
import { eventually } from '../tools/wait.js';

describe('several engines', () => {
  let first: EngineProcess;
  let second: EngineProcess;
  beforeEach(() => void ([first, second] = [new EngineProcess(), new EngineProcess()]));
  afterEach(() => Promise.all([first.kill(), second.kill()]));

  const db = useDatabase({ installed: true });
  let written: string[];

  async function writeAndExpectOneAlert() {
    const id = written.length + 1;
    await db.sql('INSERT INTO t VALUES ($1, 1, 20)', [id]);
    written.push(`raised ${id}`);
    await expectRecovery(db, 'large');
    expect(await story(db, 'large', 'id')).to.eql(written);
  }

  beforeEach(async () => {
    written = [];
    await db.sql(TABLES);
    await db.add('large', LARGE);
    await first.start(db.url);
    await writeAndExpectOneAlert();
    await second.start(db.url);
    await writeAndExpectOneAlert();
  });

  it('another takes over from one that is killed', async () => {
    await first.kill();
    await writeAndExpectOneAlert();
  });

  it('another takes over from one that is killed in the middle of a step', async () => {
    const obstacle = await db.connect();
    await obstacle.query('BEGIN; LOCK argus.alert_events IN SHARE MODE');
    await db.sql('INSERT INTO t VALUES (100, 1, 20)');
    written.push('raised 100');
    await eventually(async () => {
      expect(await db.sql(`SELECT FROM pg_locks WHERE relation = 'argus.alert_events'::regclass AND NOT granted`)).not
        .to.be.empty;
    });
    await first.kill();
    await obstacle.query('COMMIT');
    await expectRecovery(db, 'large');
    await writeAndExpectOneAlert();
  });

  it('another takes over from one that hangs, which does no harm when it wakes and can take over in turn', async () => {
    db.expects(LOST_CONNECTION);
    first.freeze();
    await writeAndExpectOneAlert();
    first.thaw();
    await writeAndExpectOneAlert();
    await second.kill();
    await writeAndExpectOneAlert();
  });
});

describe('an engine whose connections are cut', () => {
  const db = useEngine();

  it('reconnects, catches up, and wakes for later writes', async () => {
    db.expects(LOST_CONNECTION);
    await db.add('large', LARGE);
    await db.sync();
    expect(await cutConnections(db)).to.be.above(1);
    for (const id of [1, 2]) {
      await eventually(() => db.sql('INSERT INTO t VALUES ($1, 1, 20) ON CONFLICT DO NOTHING', [id]));
      await eventually(async () => expect(await db.events('large')).to.have.length(id));
    }
    expect(await story(db, 'large', 'id')).to.eql(['raised 1', 'raised 2']);
  });
});
