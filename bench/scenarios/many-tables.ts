import { type Figure, type Scenario, againstBare } from '../harness/figures.js';
import { interleave } from '../harness/timing.js';

const TABLES = 200;

export const manyTables: Scenario = {
  title: '200 watched tables',
  method: 'One profile on each. A batch is one transaction that puts 100 rows in every table.',
  async run(bench) {
    const tables = Array.from({ length: bench.scaled(TABLES) }, (_, index) => `t${index}`);
    const [unwatched, watched] = [await bench.lab(), await bench.lab()];
    for (const lab of [unwatched, watched]) {
      await lab.sql(
        `CREATE TABLE staged AS SELECT n, abs(hashint4(n + ${bench.seed}) % 1000) AS amount
         FROM generate_series(1, 100) AS n`,
      );
      await lab.sql(
        tables
          .map((table) => `CREATE TABLE ${table} (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, amount integer);`)
          .join(''),
      );
    }
    await watched.watch(
      tables.map((table) => ({ name: table, query: `SELECT id, amount FROM ${table} WHERE amount > 980` })),
    );

    const insert = (table: string): string => `INSERT INTO ${table} (amount) SELECT amount FROM staged`;
    const writes = {
      'a batch': tables.map(insert).join(';'),
      'one row in one table': `${insert(tables[0])} WHERE n = 1`,
    };
    const figures: Figure[] = [];
    for (const [what, write] of Object.entries(writes)) {
      const { bare, argus } = await interleave({
        bare: () => unwatched.measure(write),
        argus: () => watched.measure(write),
      });
      figures.push(...againstBare(what, argus, bare));
    }
    return figures;
  },
};
