import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, rowsOf } from '../../database/database.js';
import { HAS_LEADER } from '../../database/leadership.js';
import { Progress } from './progress.js';

interface Status {
  readonly state: string;
  readonly error: string | null;
  readonly progress: number | null;
  readonly hasEngine: boolean;
}

/** An analyst cannot read `argus.health`, so this looks for the leader's lock. */
const STATUS = `SELECT state, error, progress, ${HAS_LEADER} AS "hasEngine" FROM argus.profile_status WHERE name = $1`;

/** For how long a pending profile may show no progress before it is left to itself. */
const PATIENCE_MS = 2000;
const POLL_MS = { before: 25, during: 250 };

/** Shows how far a large build has come, until it ends. The build does not depend on this command. */
export async function followBuild(client: Client, name: string): Promise<void> {
  const display = new Progress();
  try {
    for (let seenAt = Date.now(), isLarge = false; Date.now() - seenAt < PATIENCE_MS;) {
      const status = (await rowsOf<Status>(client, STATUS, [name])).at(0);
      if (isLarge && status?.state === 'failed') throw new Error(`${name} was saved, but failed: ${status.error}`);
      if (status?.state !== 'pending' || !status.hasEngine) return;
      if (status.progress !== null) {
        [seenAt, isLarge] = [Date.now(), true];
        display.update(`building ${name}: ${Math.floor(100 * status.progress)}%`, 0, 1);
      }
      await sleep(isLarge ? POLL_MS.during : POLL_MS.before);
    }
  } finally {
    display.stop();
  }
}
