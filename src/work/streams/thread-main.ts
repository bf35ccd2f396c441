// The program of a thread that runs streams, one turn at a time, on a connection of its own.
import { parentPort, workerData } from 'node:worker_threads';
import { loadParser } from '../../../rete/analysis/syntax.js';
import { LostTrack } from '../../database/failures.js';
import { enlist } from '../../database/leadership.js';
import { Pool } from '../../database/pool.js';
import { loadAggregates } from './aggregates.js';
import { BatchSizes } from './run/batch-sizes.js';
import { States } from './run/states.js';
import { PULSE, type Reply, STREAM, type ThreadData } from './thread.js';
import { TeamTurn, type TurnRequest } from './turn.js';

const PULSE_MS = 100;

const { databaseUrl, leader, aggregates, signs } = workerData as ThreadData;
const [known] = await Promise.all([loadAggregates(aggregates), loadParser()]);
const pool = new Pool(databaseUrl, 'streams', { max: 1, idleTimeoutMillis: 300_000 }, (client) =>
  enlist(client, leader),
);
const states = new States();
const sizes = new BatchSizes();
const reply = (message: Reply): void => parentPort?.postMessage(message);
const progress = (): void => void signs[PULSE]++;

async function serve(request: TurnRequest): Promise<void> {
  const pulse = setInterval(progress, PULSE_MS);
  const outcome = await pool
    .useOrLoseTrack((client) => {
      reply({ backend: pool.backendOf(client) as number });
      return new TeamTurn({ client, known, states, sizes, progress }, request, (id) => (signs[STREAM] = id)).take();
    })
    .finally(() => clearInterval(pulse));
  signs[STREAM] = 0;
  reply({ outcome });
}

parentPort?.on('message', (request: TurnRequest) => {
  serve(request).catch((error: unknown) =>
    reply(
      error instanceof LostTrack
        ? { lost: error.message }
        : { error: error instanceof Error ? (error.stack ?? error.message) : String(error) },
    ),
  );
});
