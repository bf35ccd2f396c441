import { expect } from 'chai';
import { WatchedClient } from '../../src/database/watched-client.js';
import { Lines, readFields } from '../../src/work/streams/run/copy.js';
import { LOST_CONNECTION } from '../support/incidents.js';
import { Proxy } from '../tools/proxy.js';
import { eventually } from '../tools/wait.js';
import { useStreams } from './support.js';

describe('a stream that loses its connection, while the others last', () => {
  const db = useStreams();

  it('is no fault in Argus, and goes on', async () => {
    db.expects(LOST_CONNECTION);
    await db.sql('CREATE TABLE t (v int); CREATE SEQUENCE calls');
    await db.stream('sums', 'SELECT sum(v) OVER () AS total FROM t');
    await db.sync();
    await db.sql(`
      CREATE FUNCTION cut_once() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
        BEGIN IF nextval('public.calls') = 1 THEN PERFORM pg_terminate_backend(pg_backend_pid()); END IF;
        RETURN NULL; END $$;
      CREATE TRIGGER cut BEFORE INSERT ON argus_streams.sums EXECUTE FUNCTION cut_once();
      INSERT INTO t VALUES (1), (2)`);
    expect(await eventually(() => db.output('sums', 'total'))).to.eql([['1'], ['3']]);
    expect(await db.sql('SELECT last_value FROM calls')).to.eql([{ last_value: '2' }]);
  });

  it('notices when it goes silent during a COPY, in either direction', async function () {
    this.timeout(30_000);
    await db.sql('CREATE TABLE copied (v int)');
    const proxy = await Proxy.start(db.url);
    try {
      const [reader, writer] = await Promise.all(
        [1, 2].map(() => new WatchedClient({ connectionString: proxy.urlFor(db.url) }).connect()),
      );
      const lines = new Lines();
      lines.addCount(1);
      lines.endLine();
      proxy.silence();
      const copies = [readFields(reader, 'SELECT 1'), lines.copyTo(writer, 'copied (v)')];
      for (const outcome of await Promise.allSettled(copies))
        expect(outcome).to.have.nested.property('reason.message').that.includes('has been silent');
    } finally {
      proxy.stop();
    }
  });
});
