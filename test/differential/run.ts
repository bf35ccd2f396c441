// A long differential run: npx tsx test/differential/run.ts --seed 1 --profiles 20000
// With --rulebook, each trial is a book of 100 to 200 rules of many shapes over a few tables.
// Each trial takes the next seed, so `--seed N --profiles 1` repeats the trial of a failure.
import { parseArgs } from 'node:util';
import { type RuleName, RULES } from '../../rete/core/rules.js';
import { longRun } from '../tools/long-run.js';
import { Random } from '../tools/random.js';
import { describeFailure, Report } from './report.js';
import { runTrial } from './trial.js';

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    profiles: { type: 'string', default: '1000' },
    rulebook: { type: 'boolean', default: false },
    width: { type: 'string' },
    rounds: { type: 'string', default: '10' },
    disable: { type: 'string', multiple: true, default: [] },
  },
});

const disabledRules = (values.disable.includes('all') ? [...RULES] : values.disable) as RuleName[];
const unknown = disabledRules.find((rule) => !RULES.includes(rule));
if (unknown) throw new Error(`There is no rule "${unknown}". Use "all" or one of: ${RULES.join(', ')}.`);

await longRun(async () => {
  const report = new Report((failure) => console.log(describeFailure(failure)));
  for (let seed = Number(values.seed); report.profiles < Number(values.profiles); seed++) {
    const before = report.profiles;
    const width = Number(values.width ?? (values.rulebook ? new Random(seed).between(100, 200) : 50));
    await runTrial({ seed, width, rounds: Number(values.rounds), disabledRules, rulebook: values.rulebook }, report);
    console.error(`seed ${seed} done: ${report.profiles} profiles, ${report.failures.length} failures so far`);
    if (report.profiles === before) break;
  }
  console.log(report.summary());
  return report.failures.length === 0;
});
