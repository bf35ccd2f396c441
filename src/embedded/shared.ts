import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { lock } from 'proper-lockfile';
import { Cluster } from './cluster.js';

export interface Lease {
  url: string;
  release(): Promise<void>;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

async function exclusively<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const unlock = await lock(folder, {
    lockfilePath: join(folder, 'lock'),
    retries: { retries: 600, factor: 1, minTimeout: 100 },
  });
  try {
    return await work();
  } finally {
    await unlock();
  }
}

/**
 * Uses the server kept in `folder`, starting it unless another command has. The last to leave stops it.
 * Users are listed by process id, so one that was killed keeps it up only until the next has come and gone.
 */
export async function leaseServer(folder: string): Promise<Lease> {
  const users = join(folder, 'users');
  const mine = join(users, String(process.pid));
  mkdirSync(folder, { recursive: true, mode: 0o700 });

  const cluster = await exclusively(folder, async () => {
    const found = new Cluster(folder);
    if (!(await found.isRunning())) await found.start();
    mkdirSync(users, { recursive: true });
    writeFileSync(mine, '');
    return found;
  });

  const leave = async (): Promise<void> => {
    rmSync(mine, { force: true });
    if (readdirSync(users).map(Number).some(isAlive)) return;
    await cluster.stop();
    rmSync(users, { recursive: true });
  };
  return { url: cluster.url, release: () => exclusively(folder, leave) };
}
