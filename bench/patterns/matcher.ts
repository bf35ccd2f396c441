import type { Results } from '../../patterns/feed/feed.js';
import type { PartitionStore } from '../../patterns/feed/partition-store.js';
import type { FeedMember } from '../../src/work/feeds/member.js';
import { figure, ratio, type Scenario } from '../harness/figures.js';
import { interleave } from '../harness/timing.js';
import { BATCH, checkMatches, labWithTicks, named } from './workload.js';

/** The code that users run. From source, the loader adds work to every closure. */
const built = <Module>(path: string): Promise<Module> =>
  import(new URL(`../../dist/patterns/feed/${path}`, import.meta.url).href);

const NO_DATABASE = {
  attempt: (): Promise<never> => Promise.reject(new Error('These patterns need no database.')),
  pause: (): Promise<void> => Promise.resolve(),
};
const save: PartitionStore['save'] = (partitions) =>
  Promise.resolve(partitions.forEach((partition) => partition.unload()));

export const matcher: Scenario = {
  title: 'The matcher alone, on the same ticks',
  method:
    'CPU time in memory, in batches of 100,000. It includes sorting rows into partitions, checkpoints, ' +
    'measures and garbage collection. Old rows are let go of as in the engine, but not written.',
  async run(bench) {
    const { Feed } = await built<typeof import('../../patterns/feed/feed.js')>('feed.js');
    const { memoryStore } = await built<typeof import('../../patterns/feed/partition-store.js')>('partition-store.js');
    const lab = await labWithTicks(bench);
    await lab.watch(await named(lab, 'deep_v', 'never_completes'));
    const contender = async (name: string) => {
      const {
        plan: {
          clauses: [clause],
        },
      } = await lab.value<FeedMember>(
        'SELECT plan FROM argus_private.feed_members JOIN argus.profiles ON id = profile WHERE name = $1',
        [name],
      );
      const pages = await lab.sql<{ page: string }>(`
        SELECT json_agg(ARRAY[${clause.input.fields.map((field) => field.name).join(', ')}, 1]
                        ORDER BY seq)::text AS page FROM staged GROUP BY (seq - 1) / ${BATCH} ORDER BY min(seq)`);
      return async () => {
        const [feed, partitionStore] = [new Feed(clause.input), { ...memoryStore(NO_DATABASE), save }];
        const results: Results = new Map();
        feed.add(1, clause);
        let [count, seconds] = [0, 0];
        for (const { page } of pages) {
          const [rows, started] = [JSON.parse(page) as number[][], process.cpuUsage()];
          await feed.apply(partitionStore, { rows, ended: 0, ends: 0 }, results, Infinity);
          const { user, system } = process.cpuUsage(started);
          [count, seconds] = [count + rows.length, seconds + (user + system) / 1e6];
        }
        if (name === 'deep_v') checkMatches(bench, results.get(1)?.size ?? 0);
        return { rate: count / seconds };
      };
    };
    const contenders = { deep: await contender('deep_v'), never: await contender('never_completes') };
    await lab.stop();
    const { deep, never } = await interleave(contenders);
    return [
      figure('deep_v', deep.rate, 'rows per CPU second', { atLeast: 2_000_000 }),
      figure('never_completes', never.rate, 'rows per CPU second', { atLeast: 2_000_000 }),
      ratio("never_completes's rate, against deep_v's", never.rate, deep.rate, { atLeast: 1 }),
    ];
  },
};
