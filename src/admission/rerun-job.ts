// A round's work on a profile that gets no incremental plan.
import type { Definition } from '../catalog/definitions.js';
import { judge } from '../database/failures.js';
import { findStarts } from './late-starts.js';
import type { Job, Round } from './round.js';

export function rerunJob(round: Round, profile: Definition, reason: string, hasFallen: boolean): Job {
  const { runtime, reruns, fallen } = round.parts;
  const run = (): Promise<Job[]> =>
    runtime.resources.slow.use(async (client) => {
      const [allowance, started] = [runtime.allowance('build'), runtime.clock.now()];
      fallen.delete(profile.id);
      const { from, sources = [] } = runtime.roster.get(profile.id) ?? {};
      const isLost = from && !runtime.resources.timeline.reachesBack(sources, from.step);
      if (isLost && (await findStarts(runtime, client, [profile.id], sources))) return [];
      try {
        await reruns.admit(client, profile, reason);
        if (!hasFallen) return [];
        fallen.add(profile.id);
        runtime.failures.backOff([profile.id], started);
      } catch (error) {
        await runtime.failures.afterComputing(client, [profile.id], await judge(client, error, allowance), started);
      }
      return [];
    });
  return { round, ids: [profile.id], run };
}
