import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { uninstall } from '../../src/schema/uninstall.js';
import { useCleanup } from '../tools/cleanup.js';
import { postgresProgram } from '../tools/programs.js';
import { StreamDatabase } from './support.js';

const run = promisify(execFile);

describe('streams in a dump', () => {
  const afterwards = useCleanup();

  it('go on from their state and their waiting rows, once Argus has been removed and restored', async function () {
    const [dump, restore] = [postgresProgram(this, 'pg_dump'), postgresProgram(this, 'pg_restore')];
    const db = await new StreamDatabase().open();
    afterwards(() => db.close());
    await db.start();
    await db.sql('CREATE TABLE t (v int)');
    await db.stream('sums', 'SELECT sum(v) OVER () AS total FROM t');
    await db.sql('INSERT INTO t VALUES (1), (2)');
    await db.sync();
    await db.stop();
    await db.sql('INSERT INTO t VALUES (3)');

    const { stdout } = await run(dump, ['--format=custom', db.url], { encoding: 'buffer', maxBuffer: Infinity });
    await uninstall(db.url);
    expect(
      await db.sql(
        `SELECT nspname FROM pg_namespace WHERE nspname LIKE 'argus%'
         UNION ALL SELECT tgname FROM pg_trigger WHERE NOT tgisinternal`,
      ),
    ).to.deep.equal([]);
    await db.sql('DROP TABLE t');
    const restoring = run(restore, ['--exit-on-error', `--dbname=${db.url}`]);
    restoring.child.stdin!.end(stdout);
    await restoring;

    await db.sql('INSERT INTO t VALUES (4)');
    await db.start();
    expect(await db.column('sums', 'total')).to.deep.equal(['1', '3', '6', '10']);
  });
});
