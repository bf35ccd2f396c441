import { OPERATORS } from '../fedwire/operators.js';
import { INSERT_STAGED, labWithHistory, stage } from '../fedwire/workload.js';
import { type Figure, type Scenario, ratio } from '../harness/figures.js';
import type { Lab, Timing } from '../harness/lab.js';
import { interleave } from '../harness/timing.js';

const ROWS = 200;

export const operators: Scenario = {
  title: 'Each operator: a 200-row batch on 1,000,000 rows of history against 100,000',
  method: "Insert plus wait, with no index but the primary key. Alerts are checked after each operator's last run.",
  async run(bench) {
    const labs = [await labWithHistory(bench, 100_000), await labWithHistory(bench, 1_000_000)];
    const smallBatches = (lab: Lab) => async (): Promise<Timing> => {
      await stage(bench, lab, ROWS);
      return lab.time(INSERT_STAGED);
    };
    const figures: Figure[] = [];
    for (const [name, query] of Object.entries(OPERATORS)) {
      await Promise.all(labs.map((lab) => lab.watch([{ name, query }])));
      const { short, long } = await interleave({ short: smallBatches(labs[0]), long: smallBatches(labs[1]) });
      figures.push(
        ratio(`${name} (${long.total.toFixed(1)} ms against ${short.total.toFixed(1)})`, long.total, short.total, {
          atMost: 2,
        }),
      );
      await Promise.all(labs.map((lab) => lab.check().then(() => lab.time('DELETE FROM argus.profiles'))));
    }
    return figures;
  },
};
