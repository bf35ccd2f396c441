import {
  MANY,
  POLLING_INDEXES,
  batches,
  batchesThen,
  generated,
  labWithHistory,
  labWithMany,
} from '../fedwire/workload.js';
import { type Scenario, charted, milliseconds, ratio } from '../harness/figures.js';
import { interleave } from '../harness/timing.js';

const POLLED = 200;

export const many: Scenario = {
  title: '10,000 profiles, one batch of 20,000 rows',
  method:
    `Polling has six indexes and one connection. Its time is that of ${POLLED} profiles with the same mix, ` +
    `scaled up to all of them.`,
  async run(bench) {
    const indexed = await labWithHistory(bench);
    await indexed.sql(POLLING_INDEXES);
    const sample = await generated(bench, indexed, Math.min(POLLED, bench.scaled(MANY)));
    const poll = async (): Promise<void> => {
      for (const { query } of sample) await indexed.sql(query);
    };
    const { bare, argus, polling } = await interleave({
      bare: batches(bench, await labWithHistory(bench)),
      argus: batches(bench, await labWithMany(bench)),
      polling: batchesThen(bench, indexed, poll, bench.scaled(MANY) / sample.length),
    });
    return [
      charted('bare insert', bare.total),
      charted('Argus: insert plus wait', argus.total),
      charted('insert, then run each profile again', polling.total),
      milliseconds("Argus: the writer's insert alone", argus.write),
      ratio('insert plus wait, against a bare insert', argus.total, bare.total, { atMost: 6 }),
      ratio('faster than running each profile again', polling.total, argus.total, { atLeast: 40 }),
      ratio("the writer's insert, against bare", argus.write, bare.write, { atMost: 1.7 }),
    ];
  },
};
