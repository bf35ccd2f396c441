import { sortBy } from '../../../common/collections.js';
import { type Client, type Context, rowsOf, transaction, valueOf } from '../../database/database.js';
import { Meter } from '../../scheduler/meter.js';
import type { Demand, Runtime, Worker } from '../../scheduler/runtime.js';
import { Dispatchers } from '../matching/dispatchers.js';
import { eject } from './departures.js';
import { Lane } from './lane.js';
import { Layout } from './layout.js';
import { loadMembers } from './members.js';

/** Steps every lane towards the horizon, each on whichever connection is free. */
export class Lanes implements Worker {
  readonly #lanes = new Map<number, Lane>();
  readonly #meter: Meter;

  constructor(readonly runtime: Runtime) {
    this.#meter = new Meter(runtime);
  }

  get all(): Lane[] {
    return [...this.#lanes.values()].filter(({ isEmpty }) => !isEmpty);
  }

  add(lane: Lane): void {
    this.#lanes.set(lane.id, lane);
  }

  /** `compiler` names the version and the rules of this engine. Plans made by another are made again. */
  async load(client: Client, compiler: string): Promise<void> {
    const { roster } = this.runtime;
    await roster.reload(client);
    const isIntact = await valueOf<boolean>(
      client,
      'SELECT EXISTS (SELECT FROM argus_private.intact WHERE xmin = written)',
    );
    if ((await valueOf<string | null>(client, 'SELECT compiler FROM argus_private.engine')) !== compiler) {
      await transaction(client, async () => {
        await client.query(`UPDATE argus_private.runs r SET state = 'pending', from_step = greatest(l.step, r.silent_until),
            from_clock = CASE WHEN r.silent_until > l.step THEN r.from_clock ELSE l.clock END
          FROM argus_private.members m JOIN argus_private.lanes l ON l.id = m.lane WHERE m.profile = r.id;
          DELETE FROM argus_private.members; DELETE FROM argus_private.lanes`);
        await client.query('UPDATE argus_private.engine SET compiler = $1', [compiler]);
      });
      await this.load(client, compiler);
      return;
    }
    const stored = await rowsOf<{ id: number; context: Context; step: number; clock: number }>(
      client,
      'SELECT id, context, step::float8, round(extract(epoch FROM clock) * 1000)::float8 AS clock FROM argus_private.lanes',
    );
    for (const { id, context, step, clock } of stored) {
      const lane = new Lane(
        this.runtime,
        id,
        context,
        await Layout.load(client, id),
        { step, clock },
        new Dispatchers(),
      );
      for (const member of await loadMembers(client, id, lane.layout)) lane.dispatchers.add(member);
      this.add(lane);
      lane.dispatchers.takeFilters(lane.layout.network);
      const lost = isIntact ? [] : lane.layout.groupsUsing(({ states }) => states.length > 0);
      if (lost.length > 0 || lane.layout.groups.some((group) => !roster.groupsIn(id).has(group.id)))
        await eject(lane, client, roster.membersOf(id, lost), true);
    }
    if (!isIntact)
      await client.query(
        'DELETE FROM argus_private.intact; INSERT INTO argus_private.intact VALUES (pg_current_xact_id()::xid)',
      );
  }

  /** Waits for the lanes and holds them all. They are taken together, so two holders cannot deadlock. */
  async holding<T>(lanes: readonly Lane[], work: () => Promise<T>): Promise<T> {
    for (const lane of lanes) lane.wanted++;
    while (lanes.some(({ held }) => held)) await this.runtime.until(() => lanes.every(({ held }) => !held));
    for (const lane of lanes) Object.assign(lane, { held: true, wanted: lane.wanted - 1 });
    try {
      return await work();
    } finally {
      for (const lane of lanes) lane.held = false;
      this.runtime.changed();
    }
  }

  pump(): void {
    const { timeline, fast } = this.runtime.resources;
    this.#meter.sample();
    // The costliest go first, so that they do not run on alone at the end.
    for (const lane of sortBy(this.#lanes.values(), ({ cost }) => -cost.milliseconds)) {
      if (lane.held || lane.wanted > 0) continue;
      if (lane.isEmpty) this.#lanes.delete(lane.id);
      const action = lane.nextAction(timeline.horizon);
      if (action) this.runtime.spawn(() => this.holding([lane], () => fast.use(action)));
    }
  }

  hasReached(demand: Demand): boolean {
    return !this.#meter.isWriting && this.all.every((lane) => lane.served >= demand.number);
  }
}
