import { BATCH, labWithHistory, labWithMany } from '../fedwire/workload.js';
import { type Figure, type Scenario, againstBare } from '../harness/figures.js';
import type { Lab, Timing } from '../harness/lab.js';
import { interleave } from '../harness/timing.js';

const WRITES = { updates: 'UPDATE transfers SET amount = amount * 1.1', deletes: 'DELETE FROM transfers' };

export const churn: Scenario = {
  title: 'Updates and deletes under 10,000 profiles',
  method: 'Each run changes the amount of 20,000 old rows, or deletes as many.',
  async run(bench) {
    const size = bench.scaled(BATCH);
    const ranges = (lab: Lab, write: string): (() => Promise<Timing>) => {
      let done = 0;
      return () => lab.measure(`${write} WHERE id > ${done} AND id <= ${(done += size)}`);
    };
    const [unwatched, watched] = [await labWithHistory(bench), await labWithMany(bench)];
    const figures: Figure[] = [];
    for (const [what, write] of Object.entries(WRITES)) {
      const { bare, argus } = await interleave({ bare: ranges(unwatched, write), argus: ranges(watched, write) });
      figures.push(...againstBare(what, argus, bare));
    }
    return figures;
  },
};
