import { expect } from 'chai';
import { RULES } from '../rete/core/rules.js';
import { describeFailure, Report } from './differential/report.js';
import { RULE_SETS } from './differential/rule-sets.js';
import { runTrial, type TrialOptions } from './differential/trial.js';

/** A book of 30 is the smallest with a family of joins and one of velocity rules. */
const TRIALS: Record<string, TrialOptions> = {
  'with every rule on': { seed: 1, width: 120, rounds: 4 },
  'with every rule off': { seed: 2, width: 40, rounds: 3, disabledRules: [...RULES] },
  ...Object.fromEntries(
    RULE_SETS.map((rules, index) => [
      `without ${rules.join(', ')}`,
      { seed: 3 + index, width: 30, rounds: 2, disabledRules: rules },
    ]),
  ),
};

describe('random rule books agree with PostgreSQL', function () {
  this.timeout(180_000);

  for (const [title, options] of Object.entries(TRIALS)) {
    it(title, async () => {
      const report = new Report();
      await runTrial({ ...options, rulebook: true }, report);
      if (report.failures.length > 0) expect.fail(report.failures.map(describeFailure).join('\n'));
      expect(report.profilesWithRows).to.be.above(report.profiles * 0.6);
      expect(report.comparisonsWithSilentRows).to.be.above(0);
    });
  }
});
