import { batches, labWithHistory, labWithMany } from '../fedwire/workload.js';
import { type Scenario, againstBare, figure } from '../harness/figures.js';
import { interleave } from '../harness/timing.js';

export const joins: Scenario = {
  title: 'The 9,500 profiles that only filter and join',
  method: 'The 10,000, less those with a GROUP BY.',
  async run(bench) {
    const lab = await labWithMany(bench);
    await lab.time(`DELETE FROM argus.profiles WHERE query LIKE '%GROUP BY%'`);
    const { bare, argus } = await interleave({
      bare: batches(bench, await labWithHistory(bench)),
      argus: batches(bench, lab),
    });
    const reruns = await lab.value<number>(
      `SELECT count(*)::int FROM argus.profile_status WHERE strategy <> 'incremental'`,
    );
    return [
      ...againstBare('a batch', argus, bare),
      figure('profiles that are not incremental', reruns, '', { atMost: 0 }),
    ];
  },
};
