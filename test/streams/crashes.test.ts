import { expect } from 'chai';
import type { Aggregate } from '../../mining/core/aggregate.js';
import { BUILT_IN } from '../../mining/built-in.js';
import { EngineProcess } from '../tools/engine-process.js';
import { eventually } from '../tools/wait.js';
import { StreamDatabase } from './support.js';

const ROWS = 600;
/** Short batches go to the journal, and long ones make a snapshot. The engine is killed after those marked true. */
const BATCHES: [number, boolean][] = [
  [260, false],
  [263, false],
  [265, true],
  [420, true],
  [ROWS, false],
];
const WINDOWS = ['', 'PARTITION BY part ROWS 99 PRECEDING SLIDE 25', 'SLIDE 50'];
const VALUES = {
  text: ['label', 'kind'],
  number: ['x', 'y'],
  feature: ['x', 'y', 'kind'],
  items: ['items'],
  time: ['at'],
};

const fill = (table: string, from: number, to: number) => `
  INSERT INTO ${table} SELECT i, i % 2, timestamptz '2024-01-01 UTC' + i * interval '97 s', x, y,
    CASE WHEN i % 50 > 0 THEN ((x > y) = (i < 300))::text END, 'k' || hashint4(i + 7) % 4,
    ARRAY(SELECT item FROM generate_series(1, 6) AS item WHERE hashint4(i * 7 + item) & 3 > 0)
  FROM generate_series(${from}, ${to}) AS i, LATERAL (SELECT hashint4(i) & 7 AS x, hashint4(-i) & 7 AS y) AS point`;

/**
 * Any aggregate can be called from what it declares.
 * Results that are tables come only once a slide, to keep the test quick.
 */
function queriesOf({ name, parameters, options = {}, returns }: Aggregate) {
  const args = parameters.flatMap(({ kind, variadic }, i) =>
    variadic ? VALUES[kind] : [VALUES[kind][i % VALUES[kind].length]],
  );
  const required = Object.entries(options)
    .filter(([, option]) => option.default === undefined)
    .map(([option]) => `${option} => 0.5`);
  const isTable = typeof returns === 'function' || (typeof returns === 'object' && 'columns' in returns);
  return WINDOWS.flatMap((window, i) =>
    i === (isTable ? 0 : 2)
      ? []
      : [
          {
            name: `${name}_${i}`,
            aggregate: name,
            query: `SELECT id, ${name}(${[...args, ...required].join(', ')}) OVER (${window})`,
          },
        ],
  );
}

describe('streams through crashes', () => {
  const db = new StreamDatabase();
  const engines: EngineProcess[] = [];

  before(async () => {
    await db.open();
    await db.install();
  });
  after(async () => {
    await Promise.all(engines.map((engine) => engine.kill()));
    await db.close();
  });

  it('leaves the same output for every built-in aggregate, whether or not the engine is killed', async function () {
    db.expects(/^a stream failed \(stream: calm_.*(window|slide|over)/i);
    this.timeout(600_000);
    const restart = async () => {
      await engines.at(-1)?.kill();
      engines.push(new EngineProcess());
      await engines.at(-1)!.start(db.url);
    };
    const sync = async () => {
      await eventually(async () =>
        expect(await db.sql('SELECT running FROM argus.health')).to.deep.equal([{ running: true }]),
      );
      await db.sql(`CALL argus.sync('5 minutes')`);
    };
    const register = async (table: string, streams: { name: string; query: string }[]) => {
      await db.sql(
        `CREATE TABLE ${table} (id int, part int, at timestamptz, x int, y int, label text, kind text, items int[])`,
      );
      await db.sql(
        `INSERT INTO argus.streams (name, query) SELECT '${table}_' || name, query || ' FROM ${table}'
         FROM json_to_recordset($1) AS s (name text, query text)`,
        [JSON.stringify(streams)],
      );
    };
    await restart();
    const candidates = BUILT_IN.flatMap(queriesOf);
    await register('calm', candidates);
    await db.sql(fill('calm', 1, ROWS));
    await sync();
    // Some aggregates refuse some windows, and do so before they have a plan.
    const refused = await db.sql<{ name: string; error: string }>(
      `SELECT substr(name, 6) AS name, error FROM argus.stream_status WHERE state <> 'active'`,
    );
    for (const { name, error } of refused) expect(error, name).to.match(/window|slide|over/i);
    const streams = candidates.filter(({ name }) => !refused.some((each) => each.name === name));
    expect([...new Set(streams.map(({ aggregate }) => aggregate))], JSON.stringify(refused)).to.deep.equal(
      BUILT_IN.map(({ name }) => name),
    );
    await db.sql(
      `DELETE FROM argus.streams WHERE name IN (SELECT name FROM argus.stream_status WHERE state <> 'active')`,
    );

    await register('rough', streams);
    for (const [i, [to, kills]] of BATCHES.entries()) {
      await db.sql(fill('rough', (BATCHES[i - 1]?.[0] ?? 0) + 1, to));
      if (!kills) await sync();
      else {
        // Some streams have then committed the batch, one is likely in the middle of it, and the rest have not begun.
        await eventually(
          async () =>
            expect(await db.sql(`SELECT FROM argus.stream_status WHERE name LIKE 'rough%' AND rows_in = ${to}`)).to.not
              .be.empty,
        );
        await restart();
      }
    }
    expect(
      await db.sql(`SELECT name, error FROM argus.stream_status WHERE state <> 'active' OR rows_in <> ${ROWS}`),
    ).to.deep.equal([]);
    for (const { name } of streams) {
      const [calm, rough] = await Promise.all(
        ['calm', 'rough'].map((table) => db.sql(`SELECT o::text FROM argus_streams.${table}_${name} o ORDER BY seq`)),
      );
      expect(rough, name).to.deep.equal(calm);
    }
    const models = (table: string) =>
      db.sql(
        `SELECT substr(name, ${table.length + 2}), partition, rows, accuracy, content FROM argus.models
         WHERE name LIKE '${table}%' ORDER BY 1, 2`,
      );
    expect(await models('rough')).to.deep.equal(await models('calm')).and.not.be.empty;
  });
});
