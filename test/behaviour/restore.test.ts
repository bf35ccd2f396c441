import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { serverAccount } from '../../src/embedded/account.js';
import { startTemporary } from '../../src/embedded/temporary.js';
import { createDatabase, Database, startServer } from '../support/database.js';
import { useCleanup } from '../tools/cleanup.js';
import { expectAgreement, story } from '../tools/expectations.js';
import { LARGE, prepare, TOTALS } from '../tools/fixtures.js';
import { postgresProgram } from '../tools/programs.js';

const run = promisify(execFile);

/** Leaves row 1 silent, row 2 alerted, and row 3 and one profile waiting for an engine. */
async function leaveBacklog(db: Database) {
  await prepare(db);
  await db.sql('INSERT INTO t VALUES (1, 1, 20)');
  await db.add('large', LARGE, {});
  await db.add('totals', TOTALS);
  await db.sql('INSERT INTO t VALUES (2, 1, 20)');
  await db.sync();
  await db.stop();
  await db.add('pending', LARGE, {});
  await db.sql('INSERT INTO t VALUES (3, 1, 20)');
}

/** An empty database whose owner has the name of another's, as a restore needs. */
function twinOf(original: Database) {
  return new (class extends Database {
    get owner() {
      return original.owner;
    }
  })();
}

describe('moving to another cluster', () => {
  const afterwards = useCleanup();

  it('a restored dump alerts once on pending and new rows, and repeats nothing', async function () {
    const [dump, restore] = [postgresProgram(this, 'pg_dump'), postgresProgram(this, 'pg_restore')];
    const [source, target] = await Promise.all([startServer(), startServer()]);
    afterwards(() => Promise.all([source.destroy(), target.destroy()]));
    const old = await createDatabase(source);
    afterwards(() => old.close());
    // So that transaction ids in the dump are in the new cluster's future, and its object ids mean other things.
    await old.sql(
      'DO $$ BEGIN FOR i IN 1..300 LOOP CREATE TEMP TABLE filler () ON COMMIT DROP; COMMIT; END LOOP; END $$',
    );
    await leaveBacklog(old);

    const db = await twinOf(old).open(target);
    afterwards(() => db.close());
    db.expects('crash', 'schema');
    const { stdout } = await run(dump, ['--format=custom', old.url], { encoding: 'buffer', maxBuffer: Infinity });
    const restoring = run(restore, ['--exit-on-error', `--dbname=${db.url}`]);
    restoring.child.stdin!.end(stdout);
    await restoring;

    await db.sql('INSERT INTO t VALUES (4, 1, 20)');
    await db.start();
    await db.sync();
    await db.sql('INSERT INTO t VALUES (5, 1, 20)');
    const later = ['raised 3', 'raised 4', 'raised 5'];
    expect(await story(db, 'large', 'id')).to.have.members(['raised 2', ...later]);
    expect(await story(db, 'pending', 'id')).to.have.members(later);
    await expectAgreement(db, 'totals');
    expect(await db.alerts('totals')).to.have.length(1);
  });

  it('pg_upgrade --check has no objection', async function () {
    const upgrade = postgresProgram(this, 'pg_upgrade');
    const [old, next] = await Promise.all([startTemporary(), startTemporary()]);
    afterwards(() => Promise.all([old.destroy(), next.destroy()]));
    await leaveBacklog(await createDatabase(old));
    await Promise.all([old.stop(), next.stop()]);

    const { port, password } = new URL(old.url);
    // pg_upgrade takes one password for both clusters.
    // Its socket is in a folder that only the server's account can enter.
    writeFileSync(join(next.folder, 'data/pg_hba.conf'), 'local all all trust\n');
    const { stdout } = await run(
      upgrade,
      [
        '--check',
        '--username=postgres',
        ...[`--old-bindir=${old.binaries}`, `--old-datadir=${join(old.folder, 'data')}`, `--old-port=${port}`],
        ...[
          `--new-bindir=${next.binaries}`,
          `--new-datadir=${join(next.folder, 'data')}`,
          `--new-port=${new URL(next.url).port}`,
        ],
      ],
      { ...serverAccount(), cwd: next.folder, env: { PGPASSWORD: password } },
    ).catch((error) => expect.fail(error.stdout || error.message));
    expect(stdout).to.include('Clusters are compatible');
  });
});
