import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { Random } from '../tools/random.js';

const WRITERS = 3;

/** SQLSTATEs of a connection that was cut or refused. Errors of the socket have no SQLSTATE at all. */
const OUTAGE = /^(08|57P)/;

/** Gives the statements of one transaction. */
export type Script = (random: Random, writer: number, writers: number) => string[];

/** A few connections that write at the same time. */
export class Writers {
  #onCommit = (): void => undefined;
  #waking = new AbortController();

  constructor(
    private readonly url: string,
    private readonly random: Random,
    private readonly script: Script,
    /** The mean time between a writer's transactions. */
    private readonly pauseMs: number,
  ) {}

  /** Makes every writer write now. Resolves at the next commit. */
  burst(): Promise<void> {
    this.#wake();
    return new Promise((resolve) => (this.#onCommit = resolve));
  }

  #wake(): void {
    this.#waking.abort();
    this.#waking = new AbortController();
  }

  /** Writes while `action` runs. Throws if a transaction failed for any cause but an outage. */
  async during(action: () => Promise<void>): Promise<void> {
    const pool = new pg.Pool({ connectionString: this.url, max: WRITERS }).on('error', () => undefined);
    let isStopping = false;

    const write = async (writer: number) => {
      const random = new Random(this.random.seed());
      while (!isStopping) {
        const { signal } = this.#waking;
        const commits = random.chance(0.95);
        try {
          await pool.query(
            ['BEGIN', ...this.script(random, writer, WRITERS), commits ? 'COMMIT' : 'ROLLBACK'].join('; '),
          );
          if (commits) this.#onCommit();
        } catch (error) {
          if (error instanceof pg.DatabaseError && !OUTAGE.test(error.code ?? '')) throw error;
        }
        await sleep(2 * this.pauseMs * random.fraction(), undefined, { signal }).catch(() => undefined);
      }
    };

    const writing = Array.from({ length: WRITERS }, (_, writer) => write(writer));
    try {
      await Promise.race([action(), ...writing]);
    } finally {
      isStopping = true;
      this.#wake();
      await Promise.all(writing).finally(() => pool.end());
    }
  }
}
