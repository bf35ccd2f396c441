import { batches, labWithHistory } from '../fedwire/workload.js';
import { type Scenario, againstBare } from '../harness/figures.js';
import type { Profile } from '../harness/lab.js';
import { interleave } from '../harness/timing.js';

const SHORT_HISTORY = 20_000;

const TERMS = [
  'id',
  'type_code',
  'sbank_aba',
  'orig_account',
  'rbank_aba',
  'benef_account',
  'length(country)',
  'length(memo)',
  'ascii(right(country, 1))',
  `(tran_date - date '2026-01-01')`,
];

/** Each has an expression of its own, so no two differ only in constants and no index on a column serves any. */
const PROFILES: Profile[] = TERMS.flatMap((a) =>
  TERMS.flatMap((b) => TERMS.map((c) => `(${a}::bigint * ${b} + ${c} + id) % 20011 = 7`)),
).map((condition, index) => ({ name: `u${index}`, query: `SELECT id FROM transfers WHERE ${condition}` }));

export const unshared: Scenario = {
  title: '1,000 profiles that share nothing',
  method: 'Each filters on a different arithmetic expression, over 20,000 rows of history.',
  async run(bench) {
    const watched = await (
      await labWithHistory(bench, SHORT_HISTORY)
    ).watch(PROFILES.slice(0, bench.scaled(PROFILES.length)));
    const { bare, argus } = await interleave({
      bare: batches(bench, await labWithHistory(bench, SHORT_HISTORY)),
      argus: batches(bench, watched),
    });
    return againstBare('a batch', argus, bare);
  },
};
