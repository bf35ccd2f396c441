// A long chaos run: npx tsx test/chaos/run.ts --seed 1 --faults 500
import { parseArgs } from 'node:util';
import { longRun } from '../tools/long-run.js';
import { runChaos } from './chaos.js';

const { values } = parseArgs({
  options: { seed: { type: 'string', default: '1' }, faults: { type: 'string', default: '500' } },
});

await longRun(async () => {
  await runChaos(Number(values.seed), Number(values.faults), console.log);
  return true;
});
