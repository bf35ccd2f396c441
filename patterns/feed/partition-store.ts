// Where a feed keeps its partitions.
import { Partition } from './partition.js';
import type { Services } from './schedule.js';

export interface PartitionStore extends Services {
  open(keys: readonly string[]): Promise<Partition[]>;
  save(partitions: readonly Partition[]): Promise<void>;
}

/** Unless it `keepsAll`, rows must come a partition at a time: only those that were last opened are kept. */
export function memoryStore(services: Omit<Services, 'load'>, keepsAll = true): PartitionStore {
  const known = new Map<string, Partition>();
  return {
    attempt: (sql, formula) => services.attempt(sql, formula),
    pause: () => services.pause(),
    load: () => Promise.reject(new Error('a chunk in memory has no rows')),
    open(keys) {
      const partitions = keys.map((key) => known.get(key) ?? new Partition(key));
      if (!keepsAll) known.clear();
      for (const partition of partitions) known.set(partition.key, partition);
      return Promise.resolve(partitions);
    },
    save(partitions) {
      for (const { dirty, dropped } of partitions) {
        dirty.clear();
        dropped.length = 0;
      }
      return Promise.resolve();
    },
  };
}
