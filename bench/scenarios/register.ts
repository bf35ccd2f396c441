import { batches, labWithHistory, manyProfiles } from '../fedwire/workload.js';
import { type Scenario, figure, ratio } from '../harness/figures.js';
import { interleave } from '../harness/timing.js';

export const register: Scenario = {
  title: 'Registering 10,000 profiles',
  method: 'One INSERT with backfill, until all are active, on default lock settings. Timed once, not seven times.',
  async run(bench) {
    const { milliseconds } = (await manyProfiles(bench)).facts;
    const { bare } = await interleave({ bare: batches(bench, await labWithHistory(bench)) });
    return [
      figure('until all are active', milliseconds / 1000, 's'),
      ratio('against a bare batch', milliseconds, bare.total, { atMost: 1000 }),
    ];
  },
};
