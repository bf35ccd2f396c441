import { spawnSync } from 'node:child_process';
import { availableParallelism, cpus } from 'node:os';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { parseCount } from '../src/cli/core/arguments.js';
import { describeError } from '../src/cli/core/errors.js';
import { runToExit } from '../src/cli/core/exit.js';
import { stopSignal, unlessStopped } from '../src/cli/core/signals.js';
import { Bench } from './harness/bench.js';
import { formatForTerminal } from './report/format.js';
import { saveResult } from './report/results.js';
import { SCENARIOS } from './scenarios/index.js';

interface Options {
  seed: number;
  scale: number;
  rules?: number;
  save: boolean;
}

function parseScale(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('Give a number above 0, such as 0.1.');
  return Number(text);
}

async function describeConditions(bench: Bench): Promise<string> {
  const hardware = `${availableParallelism()} cores of ${cpus()[0].model.trim()}`;
  return (
    `PostgreSQL ${await bench.serverVersion()} and Node ${process.versions.node} on ${hardware}, ` +
    `seed ${bench.seed}`
  );
}

/** A scenario that fails is reported and saves nothing; the rest still run. */
async function runScenarios(bench: Bench, names: string[], save: boolean): Promise<void> {
  const conditions = await describeConditions(bench);
  const commit = spawnSync('git', ['describe', '--always', '--dirty'], { encoding: 'utf8' }).stdout?.trim() ?? '';
  console.log(bench.scale === 1 ? conditions : `${conditions}. Sizes are ${bench.scale} times those stated.`);
  for (const name of names) {
    const { title, method, run } = SCENARIOS[name];
    const start = Date.now();
    console.log(`\n${name}: ${title}`);
    try {
      const figures = await run(bench);
      console.log(`${formatForTerminal(figures)}\n  (took ${Math.round((Date.now() - start) / 1000)} s)`);
      if (save) saveResult(name, { title, method, conditions, commit, figures });
    } catch (error) {
      console.error(`  FAILED: ${describeError(error)}`);
      process.exitCode = 1;
    }
    await bench.clear();
  }
}

const program = new Command('npm run bench --')
  .description('Measures the built Argus from outside, on a throwaway PostgreSQL (PG_BINDIR chooses which).')
  .addArgument(new Argument('[scenarios...]', 'which to run; all, if none is named').choices(Object.keys(SCENARIOS)))
  .option('--seed <number>', 'chooses the rows and the profiles', parseCount, 1)
  .option('--scale <factor>', 'multiplies the numbers of rows and profiles; only runs at 1 are saved', parseScale, 1)
  .option('--rules <count>', 'measures rule books at this one size; such runs are not saved', parseCount)
  .option('--no-save', 'leave bench/results.json as it is')
  .action(async (names: string[], { seed, scale, rules, save }: Options) => {
    void stopSignal();
    const bench = await Bench.start(seed, scale, rules);
    await unlessStopped(
      runScenarios(
        bench,
        names.length > 0 ? names : Object.keys(SCENARIOS),
        save && scale === 1 && rules === undefined,
      ),
    ).finally(() => bench.stop());
  });

await runToExit(() => program.parseAsync());
