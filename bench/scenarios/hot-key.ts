import { batches, labWithHistory, seven } from '../fedwire/workload.js';
import { type Scenario, milliseconds, ratio } from '../harness/figures.js';
import type { Lab, Profile } from '../harness/lab.js';
import { interleave } from '../harness/timing.js';

const ACCOUNT_TOTALS: Profile = {
  name: 'account_totals',
  query:
    'SELECT orig_account, sum(amount), max(amount) FROM transfers GROUP BY orig_account HAVING sum(amount) > 5000000',
};

export const hotKey: Scenario = {
  title: 'A hot key',
  method: 'The wait under q2, q3, q4 and a total for each account, when one account sends every row of every batch.',
  async run(bench) {
    const watched = async (): Promise<Lab> => {
      const lab = await labWithHistory(bench);
      return lab.watch([...(await seven(lab)).filter(({ name }) => /^q[234]/.test(name)), ACCOUNT_TOTALS]);
    };
    const { even, hot } = await interleave({
      even: batches(bench, await watched()),
      hot: batches(bench, await watched(), 'orig_account = 42, sbank_aba = 42'),
    });
    return [
      milliseconds('evenly spread', even.wait),
      milliseconds('one account', hot.wait),
      ratio('one account against evenly spread', hot.wait, even.wait),
    ];
  },
};
