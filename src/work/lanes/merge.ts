// Joins a newly built lane to the running lane that it has most in common with, and moves profiles to its plans.
// Once the lanes are at the same moment, equal nodes hold equal rows.
// So the copies are dropped, and profiles change plan with no change to their alerts.
import { sortBy } from '../../../common/collections.js';
import { contextKey } from '../../catalog/definitions.js';
import { type Client, transaction } from '../../database/database.js';
import { diagnose } from '../../database/failures.js';
import { queries } from '../../database/queries.js';
import { changeMembers } from '../../scheduler/lifecycle.js';
import type { Lane } from './lane.js';
import { lanesOf } from './lanes.js';
import { Layout } from './layout.js';
import { enroll, type Enrolment, enrolmentsOf, moveMembers, withdraw } from './members.js';
import type { GroupPlan } from './plan.js';

/**
 * A step locks its lane's tables and their indexes, and must fit in PostgreSQL's default lock table beside everything
 * else.
 */
const MAX_TABLES = 48;
const MAX_NODES = 200;
/** A lane with this much state is worth a connection of its own. So is a family, which reads every row. */
const HEAVY_ROWS = 50_000;

function isLight(layout: Layout): boolean {
  return layout.rows < HEAVY_ROWS && !layout.groups.some(({ family }) => family);
}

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
  return isLight(home) && isLight(guest) && guest.sources.some((source) => home.sources.includes(source)) ? 1 : 0;
}

function chooseHome(guest: Lane): Lane | undefined {
  if (guest.isApart) return undefined;
  const candidates = lanesOf(guest.runtime)
    .filter((lane) => lane !== guest && !lane.isApart && contextKey(lane.context) === contextKey(guest.context))
    .map((lane) => ({ lane, score: affinity(lane, guest) }));
  return sortBy(
    candidates.filter(({ score }) => score > 0),
    ({ score }) => -score,
  ).at(0)?.lane;
}

/** The movers that are still as they were when their plans were made, and in one of the lanes that are held. */
function stillMoving(guest: Lane, held: readonly Lane[], plans: readonly GroupPlan[]): Enrolment[] {
  return plans
    .filter(({ id }) => guest.layout.parts.group.has(id))
    .flatMap(({ id, compiled, movers }) => {
      const unchanged = movers.filter((mover) => {
        const entry = guest.runtime.roster.get(mover.id);
        return (
          held.some((lane) => lane.id === entry?.lane) &&
          entry?.group === mover.group &&
          entry.version === mover.version
        );
      });
      return enrolmentsOf(id, compiled, unchanged);
    });
}

/** `home` may be the guest itself. `held` has them both, and the lanes that the movers leave. */
async function join(
  client: Client,
  home: Lane,
  guest: Lane,
  held: readonly Lane[],
  plans: readonly GroupPlan[],
): Promise<void> {
  const { runtime } = home;
  const arriving = home === guest ? [] : [...guest.dispatchers.members.keys()];
  const movers = stillMoving(guest, held, plans);
  const moved = new Set(movers.map(({ id }) => id));
  const layoutOf = (lane: Lane): Layout => {
    if (lane === guest) return lane === home ? lane.layout : Layout.EMPTY;
    const remaining = lane.layoutWithout(moved);
    return lane === home ? remaining.mergedWith(guest.layout) : remaining;
  };
  const layouts = held.map(layoutOf);
  await transaction(client, async () => {
    await withdraw(client, [...moved]);
    await enroll(client, home.id, movers);
    await moveMembers(client, arriving, home.id);
    const { step, clock } = home.at;
    await queries(client)
      .updateTable('argus_private.lanes')
      .set({ step, clock: new Date(clock) })
      .where('id', '=', home.id)
      .execute();
    for (const [i, lane] of held.entries()) await lane.store(client, layouts[i]);
  });
  await runtime.roster.reload(client, [...arriving, ...moved]);
  runtime.hasLeftovers ||= moved.size > 0 || guest.layout.parts.table.size > 0;
  for (const [i, lane] of held.entries()) {
    lane.layout = layouts[i];
    for (const id of moved) lane.dispatchers.delete(id);
  }
  if (home !== guest) home.dispatchers.absorb(guest.dispatchers);
  for (const member of movers) home.dispatchers.add(member);
}

/**
 * Returns false if the lanes could not be brought to one moment just now.
 * The new one then runs on by itself, and nobody moves.
 */
export async function settleIn(guest: Lane, plans: readonly GroupPlan[]): Promise<boolean> {
  const { runtime } = guest;
  const { roster, scheduler } = runtime;
  const { slow, log } = runtime.resources;
  const left = new Set(plans.flatMap(({ movers }) => movers.map(({ id }) => roster.get(id)?.lane)));
  const home = plans.find((plan) => plan.home && !plan.home.isEmpty)?.home ?? chooseHome(guest) ?? guest;
  const others = lanesOf(runtime).filter((lane) => lane !== guest && (lane === home || left.has(lane.id)));
  const merge = async (): Promise<boolean> => {
    try {
      await slow.use((client) => join(client, home, guest, [guest, ...others], plans));
      return true;
    } catch (error) {
      const failure = diagnose(error);
      log[failure.kind === 'passing' ? 'info' : 'warn']({ err: failure.error }, 'two lanes could not be merged');
      return false;
    }
  };
  const isSettled = (await scheduler.meet(guest, others, merge)) || others.length === 0;
  // Its home has itself been merged into another meanwhile.
  if (!isSettled && home.isEmpty && !guest.isEmpty) return settleIn(guest, plans);
  // A group has no members if they were to move and did not, or are all paused.
  for (const lane of [guest, home]) {
    const hasEmptyGroups = (): boolean => roster.groupsIn(lane.id).size < lane.layout.parts.group.size;
    if (hasEmptyGroups())
      await scheduler.hold([lane], () =>
        slow.use((client) => changeMembers(runtime, client, lane, [], async () => {})),
      );
  }
  return isSettled;
}
