import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { labWithHistory, seven } from '../fedwire/workload.js';
import type { Bench } from '../harness/bench.js';
import { type Scenario, figure, milliseconds } from '../harness/figures.js';
import type { Lab } from '../harness/lab.js';
import { elapsed, interleave } from '../harness/timing.js';

const SCRIPT = fileURLToPath(new URL('../fedwire/one-transfer.pgbench', import.meta.url));

/** Rows a second. Clients written in Node would be the bottleneck, and so flatter the ratio. */
async function pgbench(bench: Bench, lab: Lab): Promise<number> {
  const program = join(bench.cluster.binaries, 'pgbench');
  if (!existsSync(program))
    throw new Error('This scenario needs pgbench. Install PostgreSQL, or point PG_BINDIR at a full installation.');
  const { hostname, port, username, password } = new URL(lab.url);
  const { stdout } = await promisify(execFile)(
    program,
    [
      '--no-vacuum',
      '--client=16',
      '--jobs=2',
      '--time=1',
      '--protocol=prepared',
      `--random-seed=${bench.seed}`,
      `--file=${SCRIPT}`,
      lab.name,
    ],
    { env: { ...process.env, PGHOST: hostname, PGPORT: port, PGUSER: username, PGPASSWORD: password } },
  );
  return Number(/tps = ([\d.]+)/.exec(stdout)?.[1]);
}

export const writers: Scenario = {
  title: '16 clients inserting single rows',
  method:
    'pgbench, for a second a run, under the seven profiles. With capture alone, ' +
    'the engine is started after each run to check it.',
  async run(bench) {
    const labs = [await labWithHistory(bench), await labWithHistory(bench), await labWithHistory(bench)];
    for (const lab of labs) await lab.sql('CREATE SEQUENCE transfer_id START 10000000');
    const [unwatched, captured, watched] = labs;
    await (await captured.watch(await seven(captured))).stop();
    await watched.watch(await seven(watched));

    const { bare, capture, engine } = await interleave({
      bare: async () => ({ rate: await pgbench(bench, unwatched) }),
      async capture() {
        const rate = await pgbench(bench, captured);
        await (await captured.start()).check();
        await captured.stop();
        return { rate };
      },
      async engine() {
        const rate = await pgbench(bench, watched);
        const behind = await elapsed(() => watched.sync());
        await watched.check();
        return { rate, behind };
      },
    });
    return [
      figure('bare', bare.rate, 'rows/s'),
      figure('with capture on, against bare', (100 * capture.rate) / bare.rate, '%', { atLeast: 75 }),
      figure('with the engine keeping up, against bare', (100 * engine.rate) / bare.rate, '%'),
      milliseconds('wait after the last row', engine.behind),
    ];
  },
};
