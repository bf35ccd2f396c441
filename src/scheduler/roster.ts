import { sql } from 'kysely';
import { remember } from '../../common/collections.js';
import type { Client } from '../database/database.js';
import { LostTrack } from '../database/failures.js';
import { anyOf, milliseconds, queries } from '../database/queries.js';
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

const SOURCES = sql<number[]>`CASE WHEN m.lane IS NULL THEN ARRAY(
  SELECT s.id FROM argus.profiles p, jsonb_array_elements_text(p.analysis -> 'tables') AS name, named s
  WHERE p.id = r.id AND s.name = name.name) ELSE '{}' END`;

async function loadStates(client: Client, ids?: readonly number[]): Promise<ProfileState[]> {
  const rows = await queries(client)
    .with(
      (cte) => cte('named').materialized(),
      (db) => db.selectFrom('argus_private.sources').select(['id', sql<string>`relation::text`.as('name')]),
    )
    .selectFrom('argus_private.runs as r')
    .leftJoin('argus_private.members as m', 'm.profile', 'r.id')
    .leftJoin('argus_private.feed_members as f', 'f.profile', 'r.id')
    .select(['r.id', 'r.name', 'r.version', 'r.state', 'r.strategy', 'r.fresh', 'r.backfill', 'r.apart'])
    .select((eb) => [
      'm.lane',
      'f.feed',
      'r.from_step as step',
      milliseconds(eb.ref('r.from_clock')).as('clock'),
      milliseconds(eb.ref('r.every')).as('everyMs'),
      eb.cast<string | null>('m.part', 'text').as('group'),
      SOURCES.as('sources'),
    ])
    .$if(ids !== undefined, (query) => query.where('r.id', '=', anyOf(ids ?? [])))
    .$narrowType<Pick<ProfileState, 'state' | 'strategy'>>()
    .execute();
  // With a spread here, V8 would give each entry a hidden class of its own, which is larger than the entry.
  return rows.map(
    ({
      id,
      name,
      version,
      state,
      strategy,
      fresh,
      backfill,
      apart,
      lane,
      group,
      feed,
      sources,
      step,
      clock,
      everyMs,
    }) => ({
      id,
      name,
      version,
      state,
      strategy,
      fresh,
      backfill,
      apart,
      lane,
      group,
      feed,
      sources,
      from: step === null ? null : { step, clock: Math.ceil(clock ?? 0) },
      everyMs: everyMs === null ? null : Math.max(everyMs, SHORTEST_TIMER_MS),
    }),
  );
}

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
    const rows = await loadStates(client, ids).catch((cause: unknown) => {
      throw new LostTrack('the states of the profiles could not be read', { cause });
    });
    for (const id of ids ?? [...this.#entries.keys()]) this.#remove(id);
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
