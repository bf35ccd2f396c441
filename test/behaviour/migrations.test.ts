import { expect } from 'chai';
import type { Expected } from '../support/incidents.js';
import { expectAgreement, expectFailure, expectRecovery } from '../tools/expectations.js';
import { LARGE, useSharedEngine } from '../tools/fixtures.js';

interface Migration {
  change: string;
  /** The application's next write. */
  write?: string;
  query?: string;
  /** By default, a repair for the change of schema. */
  expects?: Expected[];
}

const WRITE = 'INSERT INTO t (id, v) VALUES (3, 30); UPDATE t SET v = 5 WHERE id = 1';
/** A write that does not fit the log leaves a gap. Either that or the change of schema may be noticed first. */
const MISFIT: Expected[] = ['schema', 'gap'];
const VIEW = 'SELECT id, v FROM large';

const HARMLESS: Record<string, Migration> = {
  'adding a column': { change: 'ALTER TABLE t ADD note text DEFAULT random()' },
  'dropping an unused column': { change: 'ALTER TABLE t DROP k', expects: MISFIT },
  'renaming an unused column': { change: 'ALTER TABLE t RENAME k TO kind', expects: MISFIT },
  'retyping an unused column': {
    change: 'ALTER TABLE t ALTER k TYPE text',
    expects: MISFIT,
    write: `INSERT INTO t VALUES (3, 'word', 30)`,
  },
  'widening a column': {
    change: 'ALTER TABLE t ALTER v TYPE bigint',
    expects: MISFIT,
    write: 'INSERT INTO t VALUES (3, 1, 5000000000)',
  },
  'rewriting values with USING': { change: 'ALTER TABLE t ALTER v TYPE int USING v * 3' },
  'replacing a column': { change: 'ALTER TABLE t DROP v, ADD v int DEFAULT 50', expects: MISFIT },
  'dropping the primary key': {
    change: 'ALTER TABLE t DROP CONSTRAINT t_pkey',
    write: 'INSERT INTO t VALUES (1, 1, 30)',
  },
  'VACUUM FULL': { change: 'VACUUM FULL t', expects: [] },
  'setting a default': { change: 'ALTER TABLE t ALTER v SET DEFAULT 1', expects: [] },
  'writing with triggers disabled': {
    change: 'ALTER TABLE t DISABLE TRIGGER USER; INSERT INTO t VALUES (9, 1, 90); ALTER TABLE t ENABLE TRIGGER USER',
    expects: MISFIT,
  },
  'leaving triggers disabled': { change: 'ALTER TABLE t DISABLE TRIGGER USER', expects: MISFIT },
  'making the table again': {
    change: 'DROP TABLE t; CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (7, 70)',
  },
  'replacing a view': { query: VIEW, change: 'CREATE OR REPLACE VIEW large AS SELECT id, v FROM t WHERE v < 10' },
};

/** The profile may follow the new name, in which case it equals `followed`, or fail and name the old one. */
const RENAMES: Record<string, Migration & { followed: string; cause: RegExp }> = {
  'renaming a column': {
    change: 'ALTER TABLE t RENAME v TO w',
    expects: MISFIT,
    write: 'INSERT INTO t VALUES (3, 1, 30)',
    followed: 'SELECT id, w AS v FROM t WHERE w > 10',
    cause: /\bv\b/,
  },
  'renaming the table': {
    change: 'ALTER TABLE t RENAME TO renamed',
    write: 'INSERT INTO renamed VALUES (3, 1, 30)',
    followed: 'SELECT id, v FROM renamed WHERE v > 10',
    cause: /\bt\b/,
  },
};

const BREAKING: Record<string, Migration & { cause: RegExp; repair: string }> = {
  'dropping a column': {
    change: 'ALTER TABLE t DROP v',
    expects: MISFIT,
    write: 'INSERT INTO t VALUES (3, 1)',
    cause: /\bv\b/,
    repair: 'ALTER TABLE t ADD v int DEFAULT 50',
  },
  'giving a column a type that the query cannot use': {
    change: 'ALTER TABLE t ALTER v TYPE text',
    expects: MISFIT,
    write: `INSERT INTO t VALUES (3, 1, '30')`,
    cause: /text|type/,
    repair: 'ALTER TABLE t ALTER v TYPE int USING v::int',
  },
  'dropping the table': {
    change: 'DROP TABLE t',
    write: 'SELECT',
    cause: /\bt\b/,
    repair: 'CREATE TABLE t AS SELECT 7 AS id, 70 AS v',
  },
  'dropping a view': {
    query: VIEW,
    change: 'DROP VIEW large',
    cause: /\blarge\b/,
    repair: `CREATE VIEW large AS ${LARGE}`,
  },
};

for (const running of [true, false]) {
  describe(`the application's migrations, with the engine ${running ? 'running' : 'stopped'}`, () => {
    const db = useSharedEngine();

    async function migrate(name: string, { change, write = WRITE, query = LARGE, expects = ['schema'] }: Migration) {
      db.expects(...expects);
      if (query === VIEW) await db.sql(`CREATE VIEW large AS ${LARGE}`);
      await db.sql('INSERT INTO t VALUES (1, 1, 20)');
      await db.add(name, query);
      await db.sync();
      if (!running) await db.stop();
      for (const statement of ['INSERT INTO t VALUES (2, 1, 8)', change, write]) await db.sql(statement);
      if (!running) await db.start();
    }

    /** A profile may fail for a moment, but must not claim to be active while it is stale. */
    async function expectNoStaleAlerts(name: string) {
      await db.sync();
      await ((await db.status(name)).state === 'active' ? expectAgreement(db, name) : expectRecovery(db, name));
    }

    for (const [name, migration] of Object.entries(HARMLESS)) {
      it(`${name} leaves the profile right`, async () => {
        await migrate(name, migration);
        await expectNoStaleAlerts(name);
        await db.sql('INSERT INTO t (id, v) VALUES (4, 40), (5, 4)');
        await expectAgreement(db, name);
      });
    }

    for (const [name, migration] of Object.entries(RENAMES)) {
      it(`${name} is followed, or fails the profile`, async () => {
        db.expectsFailure(name, migration.cause);
        await migrate(name, migration);
        await db.sync();
        const { state, error } = await db.status(name);
        if (state === 'failed') expect(error).to.match(migration.cause);
        else await expectAgreement(db, name, migration.followed);
      });
    }

    for (const [name, migration] of Object.entries(BREAKING)) {
      it(`${name} fails the profile, until that is undone`, async () => {
        await migrate(name, migration);
        await expectFailure(db, name, migration.cause);
        await db.sql(migration.repair);
        await expectRecovery(db, name);
      });
    }
  });
}
