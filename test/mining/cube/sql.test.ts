// The examples of docs/cube.md, against plain SQL over the raw rows.
import { expect } from 'chai';
import { Database } from '../../support/database.js';
import { HOUR, ManualClock, MINUTE } from '../../tools/clock.js';
import { examplesIn } from '../synopses/support.js';

const CLICK_SURGE = `
  SELECT region, theme FROM clicks WHERE at BETWEEN now() - interval '24 hours' AND now() GROUP BY region, theme
  HAVING count(*) FILTER (WHERE at >= now() - interval '15 minutes') / 15.0 > 1.4 * count(*) / 1440`;

const POWER_SURGE = `
  SELECT city FROM readings, date_trunc('hour', now(), 'UTC') AS hour GROUP BY city
  HAVING sum(kwh) FILTER (WHERE at >= hour - interval '2 hours' AND at < hour)
    > 1.3 * sum(kwh) FILTER (WHERE at >= hour - interval '170 hours' AND at < hour - interval '168 hours')`;

describe('the stream cube in SQL', () => {
  const db = new Database();
  const clock = new ManualClock();
  const examples = examplesIn('cube.md');
  const drillDowns = examples.filter((statement) => statement.startsWith('SELECT'));

  /** From so long ago until now, one row for each `step`, with `n` to vary it by. */
  const times = (since: string, step: string) =>
    `(SELECT at, abs(hashtext(at::text)) AS n
      FROM generate_series(now() - interval '${since}', now() - interval '1 second', '${step}') AS at) AS times`;
  const click = (
    since: string,
    step: string,
    region = `(ARRAY['east', 'west', NULL])[n % 3 + 1]`,
    theme = `(ARRAY['sport', 'news'])[n / 3 % 2 + 1]`,
  ) =>
    db.sql(
      clock.freeze(`
    INSERT INTO clicks SELECT at, ${region}, ${theme}, (ARRAY['Boston', 'Salem'])[n / 6 % 2 + 1], '/' || n / 12 % 2
    FROM ${times(since, step)}`),
    );
  const read = (since: string, chicago: number) =>
    db.sql(
      clock.freeze(`
    INSERT INTO readings SELECT at, city, 'steel', n % 2, (100 + n % 10) * CASE city WHEN 'Chicago' THEN ${chicago}
      ELSE 1 END
    FROM ${times(since, '20 minutes')}, unnest(ARRAY['Chicago', 'Denver']) AS city`),
    );

  async function expectAlerts(name: string, oracle: string) {
    await db.sync();
    expect(await db.difference(name, clock.freeze(oracle))).to.equal(undefined);
    return (await db.alerts(name)).filter(({ open }) => open).map(({ data }) => data);
  }

  before(async () => {
    await db.open();
    await db.sql(`
      CREATE TABLE clicks (at timestamptz, region text, theme text, city text, url text);
      CREATE TABLE readings (at timestamptz, city text, industry text, meter integer, kwh numeric)`);
    await db.sql(`ALTER ROLE CURRENT_USER SET timezone = 'Asia/Kathmandu'`);
    await click('26 hours', '20 seconds');
    await read('9 days', 1);
    await db.start({ clock: clock.read });
    for (const statement of examples) await db.sql(statement);
    await db.sync();
  });
  after(() => db.close());

  it('alerts on a surge of clicks, until it has passed', async () => {
    expect(await db.status('click_surge')).to.include({ state: 'active', strategy: 'incremental' });
    const sport = { region: 'east', theme: 'sport' };
    await db.sql(`INSERT INTO clicks VALUES ('2100-01-01', 'north', 'sport', 'Salem', '/')`);
    for (const surges of [false, true, false]) {
      // A silence, most of whose clicks come late.
      clock.advance(surges ? 3 * HOUR : 15 * MINUTE);
      await click('15 minutes', '20 seconds');
      if (surges) await click('165 minutes', '25 seconds');
      if (surges) await click('15 minutes', '10 seconds', `'east'`, `'sport'`);
      expect(
        (await expectAlerts('click_surge', CLICK_SURGE)).some(
          ({ region, theme }) => region === sport.region && theme === sport.theme,
        ),
      ).to.equal(surges);
    }
  });

  it('drills down to what the raw rows hold', async () => {
    const kept = 'FROM clicks WHERE at >= (SELECT min(starts_at) FROM argus_streams.traffic)';
    const oracles = [
      `SELECT city, count(*) AS sum ${kept} AND region = 'east' AND theme = 'sport' GROUP BY city`,
      `SELECT url, count(*) AS sum ${kept} AND city = 'Boston' GROUP BY url`,
      `SELECT theme, url, count(*) AS sum ${kept} GROUP BY theme, url`,
    ];
    for (const [i, query] of drillDowns.entries())
      expect(await db.sql(query)).to.have.deep.members(await db.sql(oracles[i])).and.not.be.empty;
    const [{ most }] = await db.sql(
      'SELECT max(count)::integer AS most FROM (SELECT count(*) FROM argus_streams.traffic GROUP BY cell) AS cells',
    );
    expect(most).to.be.within(96, 30 + 96);
  });

  it('alerts on power use above that of a week ago, across a restart', async () => {
    expect(await db.status('power_surge')).to.include({ state: 'active', strategy: 'incremental' });
    const seen = [];
    for (const chicago of [1.2, 1.2, 1.6, 1.6, 1, 1, 1]) {
      clock.advance(HOUR);
      await read('1 hour', chicago);
      seen.push(await expectAlerts('power_surge', POWER_SURGE));
      if (seen.length !== 3) continue;
      await db.stop();
      await db.start({ clock: clock.read });
    }
    expect([seen[1], seen[3], seen[6]]).to.deep.equal([[], [{ city: 'Chicago' }], []]);
  });

  it('cuts hours, days and months where PostgreSQL does in a time zone', async () => {
    // Clocks that change at 02:00, at midnight and by half an hour, and clocks that are not whole hours from UTC.
    const frames: Record<string, string> = { hour: '9000 hours', day: '1 hour, 400 days', month: '1 day, 20 months' };
    const cases = [
      ['America/Chicago', 'hour'],
      ['America/Santiago', 'day'],
      ['Australia/Lord_Howe', 'day'],
      ['Asia/Kathmandu', 'hour'],
      ['Asia/Kathmandu', 'month'],
    ];
    await db.sql(`
      CREATE TABLE ticks AS SELECT (day + step * interval '25 minutes') AT TIME ZONE 'UTC' AS at
      FROM unnest('{2024-03-09,2024-03-31,2024-04-06,2024-09-07,2024-10-05,2024-11-02,2025-01-01}'::timestamp[]) AS day,
        generate_series(0, 140) AS step`);
    for (const [i, [zone, grain]] of cases.entries()) {
      await db.sql('INSERT INTO argus.streams (name, query, backfill) VALUES ($1, $2, true)', [
        `zone_${i}`,
        `SELECT stream_cube(at, 1, 0, frame => '${frames[grain]}', time_zone => '${zone}') OVER (ORDER BY at SLIDE 141)
         FROM ticks WHERE at < now() + interval '1 hour'`,
      ]);
    }
    await db.sync();
    for (const [i, [zone, grain]] of cases.entries()) {
      const slots = await db.sql(
        `SELECT starts_at, count FROM argus_streams.zone_${i} WHERE depth = 0 AND starts_at < '2024-11-20' ORDER BY 1`,
      );
      expect(slots, `${grain}s in ${zone}`).to.deep.equal(
        await db.sql(
          `SELECT date_trunc($1, at, $2) AS starts_at, count(*) FROM ticks WHERE at < '2024-11-20' GROUP BY 1
           ORDER BY 1`,
          [grain, zone],
        ),
      );
    }
  });
});
