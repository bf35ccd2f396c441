import { INSERT_STAGED, manyProfiles, stage } from '../fedwire/workload.js';
import { type Scenario, figure } from '../harness/figures.js';
import { peakMegabytes } from '../harness/process.js';
import { elapsed } from '../harness/timing.js';

const BACKLOG = 25;
const TARGET = { atMost: 400 };

export const memory: Scenario = {
  title: "The engine's memory at 10,000 profiles",
  method: `Peak resident size, from one run. The backlog is ${BACKLOG} batches written while no engine ran.`,
  async run(bench) {
    const template = await manyProfiles(bench);
    const lab = await bench.lab(template);
    for (let batch = 0; batch < BACKLOG; batch++) {
      await stage(bench, lab);
      await lab.sql(INSERT_STAGED);
    }
    const catchUp = await elapsed(() => lab.start());
    await lab.check();
    return [
      figure('while registering them', template.facts.megabytes, 'MB', TARGET),
      figure('while working off a backlog', peakMegabytes(lab.engine?.pid ?? NaN), 'MB', TARGET),
      figure('time to start and work it off', catchUp / 1000, 's'),
    ];
  },
};
