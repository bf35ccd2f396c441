// A long differential run: npx tsx test/differential/run.ts --seed 1 --profiles 20000
// With --rulebook, each trial is a book of 100 to 200 rules of many shapes over a few tables.
// With --in-turn, the seed also decides which rule is off. --jobs runs several trials at once.
// Each trial takes the next seed, so `--seed N --profiles 1` repeats the trial of a failure.
import { parseArgs } from 'node:util';
import { type RuleName, RULES } from '../../rete/core/rules.js';
import { longRun } from '../tools/long-run.js';
import { Random } from '../tools/random.js';
import { describeFailure, Report } from './report.js';
import { runTrial, type TrialOptions } from './trial.js';

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    profiles: { type: 'string', default: '1000' },
    rulebook: { type: 'boolean', default: false },
    width: { type: 'string' },
    rounds: { type: 'string', default: '10' },
    disable: { type: 'string', multiple: true, default: [] },
    'in-turn': { type: 'boolean', default: false },
    jobs: { type: 'string', default: '1' },
  },
});

const disabledRules = (values.disable.includes('all') ? [...RULES] : values.disable) as RuleName[];
const unknown = disabledRules.find((rule) => !RULES.includes(rule));
if (unknown) throw new Error(`There is no rule "${unknown}". Use "all" or one of: ${RULES.join(', ')}.`);

/** What `--in-turn` switches off: nothing, each rule alone, and all. */
const TURNS: RuleName[][] = [[], ...RULES.map((rule) => [rule]), [...RULES]];

function optionsOf(seed: number): TrialOptions {
  return {
    seed,
    width: Number(values.width ?? (values.rulebook ? new Random(seed).between(100, 200) : 50)),
    rounds: Number(values.rounds),
    disabledRules: [...new Set([...disabledRules, ...(values['in-turn'] ? TURNS[seed % TURNS.length] : [])])],
    rulebook: values.rulebook,
  };
}

await longRun(async () => {
  const report = new Report((failure) => console.log(describeFailure(failure)));
  let nextSeed = Number(values.seed);

  async function work() {
    while (report.profiles < Number(values.profiles)) {
      const [options, before] = [optionsOf(nextSeed++), report.profiles];
      await runTrial(options, report);
      const off = options.disabledRules!.length === RULES.length ? 'every rule' : options.disabledRules!.join(', ');
      const found = `${report.profiles} profiles, ${report.failures.length} failures so far`;
      console.error(`seed ${options.seed} done${off && ` without ${off}`}: ${found}`);
      if (report.profiles === before) break;
    }
  }

  await Promise.all(Array.from({ length: Number(values.jobs) }, work));
  console.log(report.summary());
  return report.failures.length === 0;
});
