import type { Row } from '../../mining/core/aggregate.js';
import { type Figure, figure, milliseconds, ratio, type Scenario } from '../harness/figures.js';
import type { Lab } from '../harness/lab.js';
import { cpuMilliseconds, peakMegabytes } from '../harness/process.js';
import { median, ROUNDS } from '../harness/timing.js';
import { type Dataset, generated, publicDatasets } from '../learners/data.js';
import { runRiver } from '../learners/river.js';

/** Long enough for the engine to trim its log, which is part of the cost. */
const SETTLE = 'SELECT pg_sleep(0.7)';

async function start(lab: Lab, name: string, query: string): Promise<void> {
  await lab.sql('INSERT INTO argus.streams (name, query) VALUES ($1, $2)', [name, query]);
  await lab.sync();
}

async function expectRows(lab: Lab, name: string, rows: number): Promise<void> {
  const found = await lab.value<number>(`SELECT count(*)::integer FROM argus_streams.${name}`);
  if (found !== rows)
    throw new Error(
      `The stream ${name} wrote ${found} rows,
         and not ${rows}: ${await lab.value('SELECT error FROM argus.stream_status WHERE name = $1', [name])}`,
    );
}

/** The CPU seconds that some work costs the writer's backend, the engine and the engine's backends. */
async function cpuSeconds(lab: Lab, work: () => Promise<unknown>): Promise<number> {
  const read = async (): Promise<Map<number, number>> => {
    const backends = await lab.value<number[]>(
      `SELECT array_agg(pid) FROM pg_stat_activity WHERE datname = current_database()
       AND backend_type = 'client backend'`,
    );
    return new Map([...backends, lab.engine?.pid ?? NaN].map((pid) => [pid, cpuMilliseconds(pid)]));
  };
  const before = await read();
  await work();
  await lab.sql(SETTLE);
  return [...(await read())].reduce((sum, [pid, spent]) => sum + spent - (before.get(pid) ?? 0), 0) / 1000;
}

async function stage(lab: Lab, rows: readonly Row[]): Promise<string> {
  const features = rows[0].slice(1).map((_, i) => `x${i}`);
  await lab.sql(`
    DROP TABLE IF EXISTS staged;
    CREATE TABLE staged (id integer, class text, ${features.map((name) => `${name} float8`).join(', ')})`);
  await lab.sql(
    `
    INSERT INTO staged SELECT id, r ->> 0, ${features.map((_, i) => `(r ->> ${i + 1})::float8`).join(', ')}
    FROM json_array_elements($1) WITH ORDINALITY AS e (r, id)`,
    [JSON.stringify(rows)],
  );
  return features.join(', ');
}

async function againstRiver(lab: Lab, { name, rows }: Dataset, set: number): Promise<Figure[]> {
  const features = await stage(lab, rows);
  const [costs, waits] = [[] as number[], [] as number[]];
  for (let round = 0; round <= ROUNDS; round++) {
    const table = `rows_${set}_${round}`;
    await lab.sql(`CREATE TABLE ${table} (LIKE staged)`);
    await start(lab, table, `SELECT id, class, hoeffding_tree(class, ${features}) OVER () AS predicted FROM ${table}`);
    costs.push(
      await cpuSeconds(lab, async () => waits.push((await lab.time(`INSERT INTO ${table} TABLE staged`)).total)),
    );
    await expectRows(lab, table, rows.length);
    await lab.sql('DELETE FROM argus.streams');
  }
  const [river] = await runRiver([{ model: 'tree.HoeffdingTreeClassifier', task: 'classify', rows }]);
  const speed = rows.length / median(costs.slice(1));
  return [
    milliseconds(`${name}: ${rows.length} rows, from INSERT to output`, median(waits.slice(1))),
    figure(`${name}: speed`, speed, 'rows/CPU s'),
    figure(`${name}: speed of River ${river.version}, in memory`, river.rowsPerCpuSecond, 'rows/CPU s'),
    ratio(`${name}: speed against River`, speed, river.rowsPerCpuSecond, { atLeast: 4 }),
  ];
}

const endToEnd: Scenario = {
  title: 'A Hoeffding tree from INSERT to output, beside River',
  method:
    'One INSERT feeds a new stream, which predicts each row, learns it and writes it out. ' +
    "CPU time is that of the writer's backend, the engine and its backends, " +
    "until the log has been trimmed; River's is that of its loop alone. " +
    'RIVER_PYTHON and ARGUS_BENCH_DATA are as for the classifiers in memory.',
  async run(bench) {
    const lab = await (await bench.lab()).start();
    const figures: Figure[] = [];
    for (const [set, dataset] of [
      generated(bench.scaled(50_000), bench.seed),
      ...publicDatasets().slice(0, 1),
    ].entries())
      figures.push(...(await againstRiver(lab, dataset, set)));
    return figures;
  },
};

const partitions: Scenario = {
  title: 'A stream with many partitions',
  method:
    'A moving average over the last 10 rows of each of 100,000 accounts. ' +
    'Each large batch has one row for every account.',
  async run(bench) {
    const [lab, accounts] = [await (await bench.lab()).start(), bench.scaled(100_000)];
    await lab.sql('CREATE TABLE payments (account integer, amount float8)');
    await start(
      lab,
      'averages',
      'SELECT account, avg(amount) OVER (PARTITION BY account ROWS 9 PRECEDING) FROM payments',
    );
    const time = async (count: number): Promise<number> =>
      (await lab.time(`INSERT INTO payments SELECT i, i % 97 FROM generate_series(1, ${count}) AS i`)).total;
    const [first, second, single] = [await time(accounts), await time(accounts), [] as number[]];
    for (let round = 0; round < ROUNDS; round++) single.push(await time(1));
    await expectRows(lab, 'averages', 2 * accounts + ROUNDS);
    return [
      milliseconds('the first batch', first),
      milliseconds('the second batch', second),
      milliseconds('one row, from INSERT to output', median(single)),
      figure('peak memory of the engine', peakMegabytes(lab.engine?.pid ?? NaN), 'MB'),
    ];
  },
};

export const STREAM_SCENARIOS: Record<string, Scenario> = {
  'stream-end-to-end': endToEnd,
  'stream-partitions': partitions,
};
