// Joins a newly built lane to the running lane that it has most in common with. Once both are at the same moment,
// equal nodes hold equal rows, so the copies are dropped and profiles change plan with no change to their alerts.
import { sortBy } from '../../../rete/collections.js';
import { contextSettings, setLocal, transaction } from '../connection/database.js';
import { contextKey } from '../admission/definitions.js';
import { eject } from './departures.js';
import { diagnose } from '../connection/failures.js';
import type { Lane } from './lane.js';
import type { Lanes } from './lanes.js';
import { Layout, widen } from './layout.js';
import { enroll, withdraw } from './members.js';
import type { Plan } from '../admission/planner.js';

/** A step locks its lane's tables and their indexes, and must fit in PostgreSQL's default lock table beside everything else. */
const MAX_TABLES = 48;
const MAX_NODES = 200;
/** A lane with this much state is worth a connection of its own. */
const HEAVY_ROWS = 50_000;

/** Higher for a better home; zero for none. */
function affinity({ layout: home }: Lane, { layout: guest }: Lane): number {
  const added = (kind: 'table' | 'node'): number =>
    [...guest.parts[kind].keys()].filter((id) => !home.parts[kind].has(id)).length;
  const fits = (kind: 'table' | 'node', most: number): boolean =>
    added(kind) === 0 || home.parts[kind].size + added(kind) <= most;
  if (!fits('table', MAX_TABLES) || !fits('node', MAX_NODES)) return 0;
  const roots = new Set(home.network.productions.map(({ root }) => root));
  if (guest.network.productions.some(({ root }) => roots.has(root))) return 3;
  if (added('table') < guest.parts.table.size) return 2;
  return home.rows < HEAVY_ROWS &&
    guest.rows < HEAVY_ROWS &&
    guest.sources.some((source) => home.sources.includes(source))
    ? 1
    : 0;
}

function chooseHome(lanes: Lanes, guest: Lane): Lane | undefined {
  const candidates = lanes.all
    .filter((lane) => lane !== guest && contextKey(lane.context) === contextKey(guest.context))
    .map((lane) => ({ lane, score: affinity(lane, guest) }));
  return sortBy(
    candidates.filter(({ score }) => score > 0),
    ({ score }) => -score,
  ).at(0)?.lane;
}

async function join(home: Lane, guest: Lane, plans: readonly Plan[]): Promise<void> {
  const { term } = home;
  const { roster } = term;
  const arriving = roster.membersOf(guest.id);
  await term.resources.slow.use(async (client) => {
    const moved = new Set<number>();
    const layout = await transaction(
      client,
      async () => {
        const groups = new Map(guest.layout.parts.group);
        for (const { id, compiled, movers } of plans) {
          const group = groups.get(id);
          const still = movers.filter((mover) => {
            const entry = roster.get(mover.id);
            return entry?.lane === home.id && entry.group === mover.group && entry.version === mover.version;
          });
          if (!group || still.length === 0) continue;
          await withdraw(
            client,
            still.map((mover) => mover.id),
          );
          groups.set(id, {
            ...group,
            extents: widen(group.extents, await enroll(client, home.id, id, compiled, still)),
          });
          for (const mover of still) moved.add(mover.id);
        }
        await client.query('UPDATE argus_private.members SET lane = $1 WHERE profile = ANY ($2)', [home.id, arriving]);
        await client.query('UPDATE argus_private.lanes SET step = $2, clock = $3 WHERE id = $1', [
          home.id,
          home.at.step,
          new Date(home.at.clock),
        ]);
        await guest.store(client, Layout.EMPTY);
        const remaining = home.layout.keeping(
          ({ id }) => groups.has(id) || roster.membersOf(home.id, [id]).some((member) => !moved.has(member)),
        );
        return home.store(client, remaining.mergedWith(new Layout({ ...guest.layout.parts, group: groups })));
      },
      `BEGIN; ${setLocal(contextSettings(home.context))}`,
    );
    await roster.reload(client, [...arriving, ...moved]);
    term.hasLeftovers ||= guest.layout.parts.table.size > 0;
    [home.layout, home.served, guest.layout] = [layout, Math.min(home.served, guest.served), Layout.EMPTY];
  });
}

/** If the two lanes cannot be brought to one moment just now, the new one runs on by itself. */
export async function settleIn(lanes: Lanes, guest: Lane, plans: readonly Plan[]): Promise<void> {
  const {
    roster,
    resources: { timeline, slow, log },
  } = lanes.term;
  // The long part of catching up is done before the other lane is held.
  await lanes.holding([guest], () => guest.advance(timeline.horizon));
  const home = plans.find((plan) => plan.home && !plan.home.isEmpty)?.home ?? chooseHome(lanes, guest);
  await lanes.holding(home ? [home, guest] : [guest], async () => {
    const target = {
      ...timeline.horizon,
      clock: Math.max(timeline.horizon.clock, guest.at.clock, home?.at.clock ?? 0),
    };
    if (home) await Promise.all([home, guest].map((lane) => lane.advance(target, true)));
    if (home && !home.isEmpty && !guest.isEmpty && home.hasReached(target) && guest.hasReached(target)) {
      await join(home, guest, plans).catch((error: unknown) =>
        log.warn({ err: diagnose(error).error }, 'two lanes could not be merged'),
      );
    }
    // A group has no members if they were to move and did not, or are all paused.
    for (const lane of home ? [home, guest] : [guest]) {
      if (roster.groupsIn(lane.id).size < lane.layout.parts.group.size)
        await slow.use((client) => eject(lane, client, []));
    }
  });
}
