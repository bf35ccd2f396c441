import { expect } from 'chai';
import { RULES } from '../rete/core/rules.js';
import { describeFailure, Report } from './differential/report.js';
import { RULE_SETS } from './differential/rule-sets.js';
import { runTrial, type TrialOptions } from './differential/trial.js';

const TRIALS: Record<string, TrialOptions> = {
  'with every rule on': { seed: 1, width: 50, rounds: 10 },
  'with every rule off': { seed: 2, width: 30, rounds: 6, disabledRules: [...RULES] },
  ...Object.fromEntries(
    RULE_SETS.map((rules, index) => [
      `without ${rules.join(', ')}`,
      { seed: 3 + index, width: 20, rounds: 4, disabledRules: rules },
    ]),
  ),
};

describe('random profiles agree with PostgreSQL', function () {
  this.timeout(180_000);

  for (const [title, options] of Object.entries(TRIALS)) {
    it(title, async () => {
      const report = new Report();
      await runTrial(options, report);
      if (report.failures.length > 0) expect.fail(report.failures.map(describeFailure).join('\n'));
      expect(report.comparisonsWithRows).to.be.above(report.comparisons / 2);
      expect(report.comparisonsWithSilentRows).to.be.above(0);
    });
  }
});
