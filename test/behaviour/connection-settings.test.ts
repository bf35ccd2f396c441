import { expectOpen } from '../tools/expectations.js';
import { useEngine } from '../tools/fixtures.js';

describe('the settings of the registering connection', () => {
  const db = useEngine();

  /** Registers one query once for each value of a setting, under that value as its name. */
  async function addUnder(setting: string, values: string[], query: string) {
    for (const value of values) {
      await db.sql('SELECT set_config($1, $2, false)', [setting, value]);
      await db.add(value, query);
    }
    await db.sql(`RESET ${setting}`);
  }

  beforeEach(() =>
    db.sql('CREATE TABLE visits (id int PRIMARY KEY, at timestamptz, day date, span interval, x float8)'),
  );

  it('search_path decides what a name means, for good', async () => {
    await db.sql('CREATE SCHEMA east; CREATE TABLE east.t (id int); CREATE SCHEMA west');
    await addUnder('search_path', ['east', 'west, public'], 'SELECT id FROM t');
    await db.sql(
      'CREATE TABLE west.t AS SELECT 3 AS id; INSERT INTO east.t VALUES (1); INSERT INTO public.t VALUES (2)',
    );
    await db.stop();
    await db.start();
    await expectOpen(db, 'east', [{ id: 1 }]);
    await expectOpen(db, 'west, public', [{ id: 2 }]);
  });

  it('TimeZone decides literals, casts and the text of a time', async () => {
    await addUnder(
      'TimeZone',
      ['UTC', 'Asia/Tokyo'],
      `SELECT at, at::date AS day FROM visits WHERE at > '2040-01-01 23:00'`,
    );
    await db.sql(`INSERT INTO visits VALUES (1, '2040-01-01 20:00Z'), (2, '2040-01-01 23:30Z')`);
    await expectOpen(db, 'UTC', [{ at: '2040-01-01T23:30:00+00:00', day: '2040-01-01' }]);
    await expectOpen(db, 'Asia/Tokyo', [
      { at: '2040-01-02T05:00:00+09:00', day: '2040-01-02' },
      { at: '2040-01-02T08:30:00+09:00', day: '2040-01-02' },
    ]);
  });

  it('TimeZone decides the groups of a daily total', async () => {
    await addUnder('TimeZone', ['UTC', 'Asia/Tokyo'], `SELECT count(*) FROM visits GROUP BY date_trunc('day', at)`);
    await db.sql(`INSERT INTO visits VALUES (1, '2040-01-01 10:00Z'), (2, '2040-01-01 20:00Z')`);
    await expectOpen(db, 'UTC', [{ count: 2 }]);
    await expectOpen(db, 'Asia/Tokyo', [{ count: 1 }, { count: 1 }]);
  });

  it('DateStyle decides how a date is read and printed', async () => {
    await addUnder('DateStyle', ['ISO, MDY', 'SQL, DMY'], `SELECT day::text FROM visits WHERE day = '01/02/2040'`);
    await db.sql(`INSERT INTO visits (id, day) VALUES (1, '2040-01-02'), (2, '2040-02-01')`);
    await expectOpen(db, 'ISO, MDY', [{ day: '2040-01-02' }]);
    await expectOpen(db, 'SQL, DMY', [{ day: '01/02/2040' }]);
  });

  it("hold, whatever the writer's are", async () => {
    await addUnder('TimeZone', ['UTC'], 'SELECT at, day, span, x FROM visits');
    const writer = await db.connect();
    await writer.query(`
      SET TimeZone = 'Asia/Kolkata'; SET DateStyle = 'SQL, DMY'; SET IntervalStyle = sql_standard;
      SET extra_float_digits = -10;
      INSERT INTO visits VALUES (1, '2040-01-02 05:30', '02/01/2040', '-1 2:00', 0.1234567890123)`);
    await expectOpen(db, 'UTC', [
      { at: '2040-01-02T00:00:00+00:00', day: '2040-01-02', span: '-1 days -02:00:00', x: 0.1234567890123 },
    ]);
  });
});
