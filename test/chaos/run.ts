// A long chaos run: npx tsx test/chaos/run.ts --seed 1 --faults 2000 --jobs 8
// Each seed has a server of its own and takes up to 100 faults. Most of its time is spent waiting, so several overlap.
import { parseArgs } from 'node:util';
import { longRun } from '../tools/long-run.js';
import { runChaos } from './chaos.js';
import { Tally } from './tally.js';

const FAULTS_PER_SEED = 100;

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    faults: { type: 'string', default: '500' },
    jobs: { type: 'string', default: '1' },
  },
});

await longRun(async () => {
  const [faults, jobs] = [Number(values.faults), Number(values.jobs)];
  const seeds = Math.min(faults, jobs * Math.ceil(faults / FAULTS_PER_SEED / jobs));
  const waiting = Array.from({ length: seeds }, (_, place) => ({
    seed: Number(values.seed) + place,
    count: Math.floor((faults + place) / seeds),
  }));
  const tally = new Tally();
  const failed: number[] = [];

  async function work() {
    while (waiting.length > 0) {
      const { seed, count } = waiting.shift()!;
      try {
        await runChaos(seed, count, tally);
        console.error(`seed ${seed} passed: ${tally.faults} faults, ${failed.length} failures so far`);
      } catch (error) {
        failed.push(seed);
        console.log(`seed ${seed} failed:`, error);
      }
    }
  }

  await Promise.all(Array.from({ length: jobs }, work));
  console.log(`${tally.summary()}\n${failed.length} of ${seeds} seeds failed`);
  return failed.length === 0;
});
