import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Cluster, type Settings } from './cluster.js';

/** Starts a throwaway server in a temporary folder. The caller ends it with `destroy`. */
export async function startTemporary(settings: Settings = {}): Promise<Cluster> {
  const folder = mkdtempSync(join(tmpdir(), 'argus-'));
  let cluster: Cluster | undefined;
  try {
    cluster = new Cluster(folder, { fsync: 'off', timezone: 'UTC', ...settings });
    await cluster.start();
    return cluster;
  } catch (error) {
    await cluster?.destroy();
    rmSync(folder, { recursive: true, force: true });
    throw error;
  }
}
