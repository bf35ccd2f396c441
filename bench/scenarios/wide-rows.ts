import { type Scenario, againstBare, ratio } from '../harness/figures.js';
import type { Lab, Timing } from '../harness/lab.js';
import { interleave } from '../harness/timing.js';

const COLUMNS = Array.from({ length: 100 }, (_, index) => index + 1);
const ROWS = 5000;

const SCHEMA = `
  CREATE TABLE wide (id bigint PRIMARY KEY, ${COLUMNS.map((n) => `c${n} integer`).join()}, body text);
  CREATE UNLOGGED TABLE staged (LIKE wide)`;

export const wideRows: Scenario = {
  title: 'Wide rows',
  method: 'Batches of 5,000 rows with 100 integers and a kilobyte of text, under a profile that reads three columns.',
  async run(bench) {
    const rows = bench.scaled(ROWS);
    const create = async (): Promise<Lab> => {
      const lab = await bench.lab();
      await lab.sql(SCHEMA);
      return lab;
    };
    const wideBatches = (lab: Lab): (() => Promise<Timing>) => {
      let done = 0;
      return async () => {
        await lab.sql(`
          TRUNCATE staged;
          INSERT INTO staged SELECT id,
            ${COLUMNS.map((n) => `hashint4(id * 100 + ${n} + ${bench.seed}) % 1000`).join()}, repeat(md5(id::text), 32)
          FROM generate_series(${done + 1}, ${(done += rows)}) AS id`);
        return lab.measure('INSERT INTO wide SELECT * FROM staged');
      };
    };
    const watched = await (
      await create()
    ).watch([{ name: 'narrow', query: 'SELECT id, c1 FROM wide WHERE c1 > 900 AND c2 > 900' }]);
    const { bare, argus } = await interleave({ bare: wideBatches(await create()), argus: wideBatches(watched) });
    return [
      ...againstBare('a batch', argus, bare),
      ratio("the writer's insert, against bare", argus.write, bare.write),
    ];
  },
};
