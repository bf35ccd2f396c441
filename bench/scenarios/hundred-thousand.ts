import { MANY, batches, generated, labWithMany } from '../fedwire/workload.js';
import { type Scenario, figure, milliseconds, ratio } from '../harness/figures.js';
import { elapsed, interleave } from '../harness/timing.js';

export const hundredThousand: Scenario = {
  title: '100,000 profiles',
  method: 'Insert plus wait for one batch.',
  async run(bench) {
    const lab = await labWithMany(bench);
    const added = (await generated(bench, lab, 10 * bench.scaled(MANY))).slice(bench.scaled(MANY));
    const registering = await elapsed(() => lab.watch(added));
    const { many, more } = await interleave({
      many: batches(bench, await labWithMany(bench)),
      more: batches(bench, lab),
    });
    return [
      milliseconds('10,000 profiles', many.total),
      milliseconds('100,000 profiles', more.total),
      ratio('100,000 against 10,000', more.total, many.total, { atMost: 3 }),
      figure('registering the further 90,000, timed once', registering / 1000, 's'),
    ];
  },
};
