import { expect } from 'chai';
import { LOST_CONNECTION } from '../support/incidents.js';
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
        BEGIN IF nextval('public.calls') = 1 THEN PERFORM pg_terminate_backend(pg_backend_pid()); END IF; RETURN NULL; END $$;
      CREATE TRIGGER cut BEFORE INSERT ON argus_streams.sums EXECUTE FUNCTION cut_once();
      INSERT INTO t VALUES (1), (2)`);
    expect(await eventually(() => db.output('sums', 'total'))).to.eql([['1'], ['3']]);
    expect(await db.sql('SELECT last_value FROM calls')).to.eql([{ last_value: '2' }]);
  });
});
