import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { Random } from '../tools/random.js';
import { transaction } from './workload.js';

const WRITERS = 3;
const PAUSE = 20;

/** SQLSTATEs of a connection that was cut or refused. Errors of the socket have no SQLSTATE at all. */
const OUTAGE = /^(08|57P)/;

/** Keeps the workload's transactions going while `action` runs. Throws if one failed for any cause but an outage. */
export async function underLoad(url: string, seed: number, action: () => Promise<void>) {
  const pool = new pg.Pool({ connectionString: url, max: WRITERS }).on('error', () => undefined);
  const failures: Error[] = [];
  let stopping = false;

  async function write(writer: number) {
    const random = new Random(`${seed} ${writer}`);
    while (!stopping) {
      await pool.query(transaction(random, writer, WRITERS)).catch((error: Error) => {
        if (error instanceof pg.DatabaseError && !OUTAGE.test(error.code ?? '')) failures.push(error);
      });
      await sleep(PAUSE);
    }
  }

  const writing = Promise.all(Array.from({ length: WRITERS }, (_, writer) => write(writer)));
  try {
    await action();
  } finally {
    stopping = true;
    await writing;
    await pool.end();
  }
  if (failures.length > 0) throw new Error(`${failures.length} writes failed, the first with: ${failures[0].message}`);
}
