import { HISTORY, LONG_HISTORY, Q4, batches, labWithHistory, seven } from '../fedwire/workload.js';
import type { Bench } from '../harness/bench.js';
import { type Figure, type Scenario, milliseconds, ratio } from '../harness/figures.js';
import type { Profile } from '../harness/lab.js';
import { elapsed, interleave } from '../harness/timing.js';

async function measure(bench: Bench, profile: Profile): Promise<Figure[]> {
  const contender = async (rows: number) => {
    const lab = await (await labWithHistory(bench, rows)).watch([profile]);
    return async () => ({
      ...(await batches(bench, lab)()),
      again: profile.name === Q4 ? await elapsed(() => lab.sql(profile.query)) : 0,
    });
  };
  const { short, long } = await interleave({ short: await contender(HISTORY), long: await contender(LONG_HISTORY) });
  await bench.clear();

  const [name] = profile.name.split('_');
  const growth = [
    milliseconds(`${name}: wait at 300,000 rows`, short.wait),
    ratio(`${name}: wait at 3,000,000 against 300,000`, long.wait, short.wait, { atMost: 2 }),
  ];
  if (profile.name !== Q4) return growth;
  return [
    ...growth,
    ratio(`${name}: faster than running it again at 300,000`, short.again, short.wait, { atLeast: 4 }),
    ratio(`${name}: faster than running it again at 3,000,000`, long.again, long.wait, { atLeast: 30 }),
  ];
}

export const history: Scenario = {
  title: 'The seven profiles, as history grows',
  method: 'Each profile runs alone. Running q4 again uses the same table, with only its primary key.',
  async run(bench) {
    const figures: Figure[] = [];
    for (const profile of await seven(await labWithHistory(bench, 0))) figures.push(...(await measure(bench, profile)));
    return figures;
  },
};
