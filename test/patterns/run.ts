// A long run against the reference: npx tsx test/patterns/run.ts --seed 1 --patterns 2000
// Each trial takes the next seed, so `--seed N --patterns 1` repeats the trial of a failure.
// Every fourth seed kills its engine.
import { parseArgs } from 'node:util';
import { longRun } from '../tools/long-run.js';
import { Report, runTrial } from './trial.js';

const option = (value: number) => ({ type: 'string', default: String(value) }) as const;
const { values } = parseArgs({
  options: { seed: option(1), patterns: option(400), width: option(40), rounds: option(12), shrinks: option(2) },
});

await longRun(async () => {
  const report = new Report(console.log);
  const [width, rounds, shrinks] = [values.width, values.rounds, values.shrinks].map(Number);
  for (let seed = Number(values.seed); width > 0 && report.patterns < Number(values.patterns); seed++) {
    await runTrial({ seed, width, rounds, shrinks, kills: seed % 4 === 0 }, report);
    console.error(`seed ${seed} done: ${report.patterns} patterns, ${report.failures.length} failures so far`);
  }
  const { patterns, comparisons, comparisonsWithRows, tooCostly, failures } = report;
  console.log(
    `${patterns} patterns, ${comparisons} comparisons (${comparisonsWithRows} with rows), ${tooCostly} too costly ` +
      `for the reference, ${failures.length} failures`,
  );
  return failures.length === 0 && comparisons > 0;
});
