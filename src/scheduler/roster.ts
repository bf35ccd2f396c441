import { remember } from '../../common/collections.js';
import { type Client, rowsOf } from '../database/database.js';
import { LostTrack } from '../database/failures.js';
import type { Moment } from '../log/timeline.js';

/** What the engine keeps in memory about one profile. */
export interface ProfileState {
  readonly id: number;
  readonly name: string;
  readonly version: number;
  readonly state: 'pending' | 'active' | 'paused' | 'failed';
  readonly strategy: 'incremental' | 'rerun' | null;
  readonly everyMs: number | null;
  /** Where to compute it from, if not the present. */
  readonly from: Moment | null;
  /** It has never been computed. */
  readonly fresh: boolean;
  readonly backfill: boolean;
  /** It has held others up, and shares no worker with them. */
  readonly apart: boolean;
  readonly lane: number | null;
  readonly group: string | null;
  readonly feed: number | null;
  /** Left empty for profiles in a lane. */
  readonly sources: readonly number[];
}

/** A shorter timer would keep an idle engine busy. */
const SHORTEST_TIMER_MS = 50;

const NAMES_LOGGED = 10;

const LOAD = `
  SELECT r.id::float8, r.name, r.version, r.state, r.strategy, r.fresh, r.backfill, r.apart,
         CASE WHEN r.every IS NOT NULL THEN greatest(extract(epoch FROM r.every)::float8 * 1000, ${SHORTEST_TIMER_MS}) END AS "everyMs",
         CASE WHEN r.from_step IS NOT NULL THEN json_build_object('step', r.from_step, 'clock', ceil(extract(epoch FROM r.from_clock) * 1000)) END AS "from",
         m.lane, m.part::text AS "group", (SELECT f.feed FROM argus_private.feed_members f WHERE f.profile = r.id) AS feed,
         CASE WHEN m.lane IS NULL THEN ARRAY(
           SELECT s.id FROM argus.profiles p, jsonb_array_elements_text(p.analysis -> 'tables') AS name, named s WHERE p.id = r.id AND s.name = name.name
         ) ELSE '{}' END AS sources
  FROM argus_private.runs r LEFT JOIN argus_private.members m ON m.profile = r.id`;

/** A copy of the profiles' states, read again after every change to them. */
export class Roster {
  readonly pending = new Set<number>();
  readonly failed = new Set<number>();
  readonly reruns = new Set<number>();
  /** Those in a lane or a feed that have `every`. */
  readonly timers = new Set<number>();
  readonly apart = new Set<number>();
  /** The profiles that a task is working on. No other task may touch them. */
  readonly busy = new Set<number>();
  /** Those that a step sent back because it ran out of time, until they are next computed or fail. */
  readonly overran = new Set<number>();
  readonly #entries = new Map<number, ProfileState>();
  readonly #lanes = new Map<number, Map<string, Set<number>>>();

  get size(): number {
    return this.#entries.size;
  }

  get(id: number): ProfileState | undefined {
    return this.#entries.get(id);
  }

  entries(ids: Iterable<number>): ProfileState[] {
    return [...ids].flatMap((id) => this.#entries.get(id) ?? []);
  }

  /** The first few, for the log. */
  namesOf(ids: readonly number[]): string[] {
    return this.entries(ids.slice(0, NAMES_LOGGED)).map(({ name }) => name);
  }

  /** The members of each of a lane's groups. */
  groupsIn(lane: number): ReadonlyMap<string, ReadonlySet<number>> {
    return this.#lanes.get(lane) ?? new Map();
  }

  membersOf(lane: number, groups: Iterable<string> = this.groupsIn(lane).keys()): number[] {
    return [...groups].flatMap((group) => [...(this.groupsIn(lane).get(group) ?? [])]);
  }

  /** With no ids, reads every profile. */
  async reload(client: Client, ids?: readonly number[]): Promise<void> {
    if (ids?.length === 0) return;
    const named = 'WITH named AS MATERIALIZED (SELECT id, relation::text AS name FROM argus_private.sources)';
    const rows = await rowsOf<ProfileState>(
      client,
      `${named} ${LOAD} ${ids ? 'WHERE r.id = ANY ($1)' : ''}`,
      ids && [ids],
    ).catch((cause: unknown) => {
      throw new LostTrack('the states of the profiles could not be read', { cause });
    });
    for (const id of ids ?? []) this.#remove(id);
    for (const entry of rows) this.#add(entry);
  }

  #remove(id: number): void {
    const { lane = null, group = null } = this.#entries.get(id) ?? {};
    const groups = lane === null ? undefined : this.#lanes.get(lane);
    if (lane !== null && group !== null && groups) {
      groups.get(group)?.delete(id);
      if (groups.get(group)?.size === 0) groups.delete(group);
      if (groups.size === 0) this.#lanes.delete(lane);
    }
    for (const set of [this.#entries, this.pending, this.failed, this.reruns, this.timers, this.apart, this.overran])
      set.delete(id);
  }

  #add(entry: ProfileState): void {
    const { id, state, lane, group } = entry;
    this.#entries.set(id, entry);
    if (state === 'pending') this.pending.add(id);
    if (state === 'failed') this.failed.add(id);
    if (state === 'active' && entry.strategy === 'rerun' && entry.feed === null) this.reruns.add(id);
    if ((entry.feed ?? lane) !== null && entry.everyMs !== null) this.timers.add(id);
    if (entry.apart) this.apart.add(id);
    if (lane === null || group === null) return;
    remember(
      remember(this.#lanes, lane, () => new Map<string, Set<number>>()),
      group,
      () => new Set<number>(),
    ).add(id);
  }

  async claiming<T>(ids: readonly number[], work: () => Promise<T>): Promise<T> {
    for (const id of ids) this.busy.add(id);
    try {
      return await work();
    } finally {
      for (const id of ids) this.busy.delete(id);
    }
  }
}
