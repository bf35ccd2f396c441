import { setTimeout as sleep } from 'node:timers/promises';
import { labWithMany } from '../fedwire/workload.js';
import { type Scenario, figure } from '../harness/figures.js';
import type { Lab } from '../harness/lab.js';
import { cpuMilliseconds } from '../harness/process.js';

/** An engine checks its plans against the statistics once, soon after it starts. */
const SETTLE_MS = 12_000;
const WINDOW_MS = 8000;

async function counters(lab: Lab) {
  const backends = await lab.sql<{ pid: number }>(
    `SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'
     AND pid <> pg_backend_pid()`,
  );
  return {
    engine: cpuMilliseconds(lab.engine?.pid ?? NaN),
    backends: new Map(backends.map(({ pid }) => [pid, cpuMilliseconds(pid)])),
    transactions: Number(await lab.value('SELECT pg_snapshot_xmax(pg_current_snapshot())')),
    wal: Number(await lab.value(`SELECT pg_current_wal_insert_lsn() - '0/0'`)),
  };
}

export const idle: Scenario = {
  title: 'An idle engine with 10,000 profiles',
  method:
    `One window of ${WINDOW_MS / 1000} seconds. Writes are counted for the whole server, ` +
    `which logs a few bytes of its own.`,
  async run(bench) {
    const lab = await labWithMany(bench);
    await sleep(SETTLE_MS);
    const before = await counters(lab);
    await sleep(WINDOW_MS);
    const after = await counters(lab);
    const backends = [...after.backends].reduce((sum, [pid, used]) => sum + used - (before.backends.get(pid) ?? 0), 0);
    return [
      figure("the engine's share of a core", (100 * (after.engine - before.engine)) / WINDOW_MS, '%'),
      figure("its connections' share of a core", (100 * backends) / WINDOW_MS, '%'),
      figure('transactions that wrote', after.transactions - before.transactions, '', { atMost: 0 }),
      figure('write-ahead log', after.wal - before.wal, 'bytes'),
    ];
  },
};
