import { INSERT_STAGED, generated, labWithHistory, labWithMany, stage } from '../fedwire/workload.js';
import { type Scenario, milliseconds, ratio } from '../harness/figures.js';
import type { Lab, Timing } from '../harness/lab.js';
import { interleave, medians } from '../harness/timing.js';

const ROWS_PER_TURN = 25;

export const oneRow: Scenario = {
  title: 'One row, insert plus wait',
  method: `Each run is the median of ${ROWS_PER_TURN} rows, inserted and awaited one at a time.`,
  async run(bench) {
    const rows = (lab: Lab) => async (): Promise<Timing> => {
      await stage(bench, lab, ROWS_PER_TURN);
      const timings: Timing[] = [];
      for (const { id } of await lab.sql<{ id: string }>('SELECT id FROM staged ORDER BY id')) {
        timings.push(await lab.time(`${INSERT_STAGED} WHERE id = ${id}`));
      }
      await lab.check();
      return medians(timings);
    };
    const small = await labWithHistory(bench);
    const { few, many } = await interleave({
      few: rows(await small.watch(await generated(bench, small, 20))),
      many: rows(await labWithMany(bench)),
    });
    return [
      milliseconds('20 profiles', few.total),
      milliseconds('10,000 profiles', many.total),
      ratio('10,000 against 20', many.total, few.total, { atMost: 2 }),
    ];
  },
};
