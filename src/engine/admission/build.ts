// Builds a new lane for some plans: its tables, and its profiles' results, as of one moment and in one transaction.
// It reads only the source tables and their logs, so no running lane waits for it.
import { groupBy, sum } from '../../../rete/collections.js';
import { type Fill, planBuild } from '../../../rete/delta/build.js';
import { Network } from '../../../rete/network/network.js';
import {
  type Client,
  type Context,
  FIXED_PLANS,
  idsSql,
  timestampSql,
  transaction,
  valueOf,
} from '../connection/database.js';
import { conflictError, limitError } from '../connection/failures.js';
import { Lane } from '../lanes/lane.js';
import { type Group, Layout, widen } from '../lanes/layout.js';
import { enroll, withdraw } from '../lanes/members.js';
import { activate } from './outcomes.js';
import { beginReading, laterChanges } from './past.js';
import type { Plan } from './planner.js';
import type { Term } from '../term.js';
import type { Moment } from '../timeline.js';

export interface Start extends Moment {
  /** The step, or for the present a point just after it, at which nothing is silent any more. */
  readonly position: number;
}

/** Profiles that start from the present were checked some time ago, and must not see the rows written after a later edit or a revoked right. */
export async function requireUnchanged(
  client: Client,
  ids: readonly number[],
  { step, position }: Start,
): Promise<void> {
  if (position > step && (await valueOf<boolean>(client, 'SELECT argus_private.has_drifted($1)', [ids])))
    throw conflictError('it, its tables or its rights keep changing');
}

async function fill(client: Client, fills: readonly Fill[], most: number): Promise<number> {
  const counts: number[] = [];
  for (const { create, insert, index } of fills) {
    const results = (await client.query(`${create}; ${insert} LIMIT ${most - sum(counts) + 1}`)) as unknown as {
      rowCount: number;
    }[];
    counts.push(results[1].rowCount);
    if (sum(counts) > most)
      throw limitError(
        `it needs more than ${most} rows of state; narrow the query, or raise max_state_rows in argus.settings`,
      );
    await client.query(index);
  }
  return sum(counts);
}

export async function build(
  term: Term,
  client: Client,
  plans: readonly Plan[],
  context: Context,
  start: Start,
  timeLimit: number,
): Promise<Lane> {
  const { step, clock, position } = start;
  const { maxStateRows, maxMatches } = term.settings;
  const nodes = new Map(plans.flatMap(({ compiled }) => compiled.nodes).map((node) => [node.id, node]));
  const network = new Network(
    nodes,
    plans.map(({ compiled }) => compiled.production),
  );
  const ids = plans.flatMap(({ newcomers }) => newcomers.map(({ id }) => id));

  return transaction(
    client,
    async () => {
      await requireUnchanged(client, ids, start);
      const id = await valueOf<number>(
        client,
        `INSERT INTO argus_private.lanes (context, step, clock) VALUES ($1, $2, ${timestampSql(clock)}) RETURNING id`,
        [context, step],
      );
      const later = await laterChanges(
        client,
        network.sources.map(({ source }) => source),
        step,
      );
      const groups = new Map<string, Group>();
      for (const { id: group, shape, compiled, newcomers } of plans) {
        const extents = widen(groups.get(group)?.extents ?? {}, await enroll(client, id, group, compiled, newcomers));
        groups.set(group, {
          id: group,
          shape,
          production: compiled.production,
          notes: compiled.notes,
          extents,
          rows: 0,
        });
      }
      const table = new Map(network.states.map((state, i) => [state, `state_${id}_${i}`]));
      const empty = new Layout({ group: groups, node: nodes, table });
      const { fills, matches } = planBuild(empty.network, {
        table: (state) => empty.table(state),
        later: ({ source }) => later.get(source),
        extents: empty.extents,
        members: `_m.lane = ${id}`,
        clock: timestampSql(clock),
      });
      const rows = await fill(client, fills, maxStateRows);
      if (ids.length > 0) {
        await client.query(`SELECT argus_private.replace_matches(${idsSql(ids)},
        ARRAY(SELECT CAST(ROW(profile, key, data, w) AS argus_private.match) FROM (${matches}) AS _x LIMIT ${maxMatches + 1}), ${position})`);
      }
      for (const alike of groupBy(plans, ({ compiled }) => JSON.stringify(compiled.key)).values()) {
        const paused = await activate(
          client,
          alike.flatMap(({ newcomers }) => newcomers.map((each) => each.id)),
          alike[0].compiled.key,
          null,
        );
        if (paused.length > 0) await withdraw(client, paused);
      }
      const layout = new Layout({
        ...empty.parts,
        group: new Map([...groups].map(([name, group]) => [name, { ...group, rows }])),
      });
      await layout.save(client, id, Layout.EMPTY);
      return new Lane(term, id, context, layout, { step, clock });
    },
    beginReading(
      network.sources.map(({ table }) => table),
      context,
      timeLimit,
      FIXED_PLANS.filter((setting) => !setting.includes('seqscan')),
    ),
  );
}
