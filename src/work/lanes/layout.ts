import { sql } from 'kysely';
import { remember, required, sum } from '../../../common/collections.js';
import { Network } from '../../../rete/network/network.js';
import type { Node } from '../../../rete/network/node.js';
import type { Production } from '../../../rete/network/production.js';
import type { Note } from '../../../rete/plan/compilation.js';
import type { Client, Context } from '../../database/database.js';
import { queries } from '../../database/queries.js';
import type { Moment } from '../../log/timeline.js';

/** Profiles of many shapes that share one plan. Each has a group of its own, unless its templates equal another's. */
export interface Family {
  readonly name: string;
  readonly signature: string;
  /** Its members cannot move to another plan, since that might break ties differently. */
  readonly breaksTies: boolean;
}

/** Profiles of one shape that were compiled together, or to the same plan. */
export interface Group {
  readonly id: string;
  readonly shape: string;
  readonly production: Production;
  readonly notes: readonly Note[];
  readonly joinsConstants: boolean;
  readonly family?: Family;
  /** Its share of the rows that its tables held when they were built. */
  readonly rows: number;
}

interface Parts {
  readonly group: ReadonlyMap<string, Group>;
  readonly node: ReadonlyMap<string, Node>;
  /** The name of each state's table. */
  readonly table: ReadonlyMap<string, string>;
}

const PARTS_PER_INSERT = 500;
const KINDS = ['group', 'node', 'table'] as const;

/** What a lane is made of. It holds only what its groups need, and never changes: an edit makes a new one. */
export class Layout {
  static readonly EMPTY = new Layout({ group: new Map(), node: new Map(), table: new Map() });

  readonly network: Network;
  readonly parts: Parts;
  readonly sources: readonly number[];
  readonly #networks = new Map<string, Network>();

  constructor({ group, node, table }: Parts) {
    this.network = new Network(
      node,
      [...group.values()].map(({ production }) => production),
    );
    this.sources = [...new Set(this.network.sources.map(({ source }) => source))];
    this.parts = {
      group,
      node: new Map(this.network.nodes.map((each) => [each.id, each])),
      table: new Map(this.network.states.map((id) => [id, required(table.get(id), `the table of ${id}`)])),
    };
  }

  static async load(client: Client, lane: number): Promise<Layout> {
    const rows = await queries(client)
      .selectFrom('argus_private.parts')
      .select((eb) => ['kind', eb.cast<string>('id', 'text').as('id'), 'body'])
      .where('lane', '=', lane)
      .execute();
    const of = (wanted: string): Map<string, never> =>
      new Map(rows.filter(({ kind }) => kind === wanted).map(({ id, body }) => [id, body as never]));
    return new Layout({ group: of('group'), node: of('node'), table: of('table') });
  }

  get groups(): Group[] {
    return [...this.parts.group.values()];
  }

  get rows(): number {
    return sum(this.groups.map(({ rows }) => rows));
  }

  table(state: string): string {
    return `argus_private.${required(this.parts.table.get(state), `the table of ${state}`)}`;
  }

  /** Only the root and the refresh of its production are the group's own. */
  networkOf({ production }: Group): Network {
    const key = `${production.root} ${production.refresh?.id}`;
    return remember(this.#networks, key, () => new Network(this.parts.node, [production]));
  }

  groupsUsing(test: (network: Network) => boolean): string[] {
    return this.groups.filter((group) => test(this.networkOf(group))).map(({ id }) => id);
  }

  keeping(test: (group: Group) => boolean): Layout {
    const kept = [...this.parts.group].filter(([, group]) => test(group));
    return kept.length === this.parts.group.size ? this : new Layout({ ...this.parts, group: new Map(kept) });
  }

  /**
   * A node that both have takes the newer strategy.
   * A table that both have holds the same rows, so the newer is dropped.
   */
  mergedWith(newer: Layout): Layout {
    return new Layout({
      group: new Map([...newer.parts.group, ...this.parts.group]),
      node: new Map([...this.parts.node, ...newer.parts.node]),
      table: new Map([...newer.parts.table, ...this.parts.table]),
    });
  }

  /** Writes only what differs from the stored layout. */
  async save(client: Client, lane: number, stored: Layout): Promise<void> {
    const differences = (from: Layout, to: Layout): { kind: string; id: string; body: unknown }[] =>
      KINDS.flatMap((kind) =>
        [...from.parts[kind]]
          .filter(([id, body]) => to.parts[kind].get(id) !== body)
          .map(([id, body]) => ({ kind, id, body })),
      );
    const [removed, added] = [differences(stored, this), differences(this, stored)];
    const [kinds, ids] = [removed.map(({ kind }) => kind), removed.map(({ id }) => id)];
    const db = queries(client);
    await db
      .updateTable('argus_private.lanes')
      .set({ sources: [...this.sources] })
      .where('id', '=', lane)
      .execute();
    await db
      .deleteFrom('argus_private.parts')
      .where('lane', '=', lane)
      .where(sql<boolean>`(kind, id) IN (SELECT * FROM unnest(${kinds}::text[], ${ids}::bigint[]))`)
      .execute();
    while (added.length > 0) {
      const rows = added
        .splice(0, PARTS_PER_INSERT)
        .map(({ kind, id, body }) => ({ lane, kind, id, body: JSON.stringify(body) }));
      await db.insertInto('argus_private.parts').values(rows).execute();
    }
  }
}

/** An id for a lane whose tables are made before it is. */
export async function reserveLane(client: Client): Promise<number> {
  const next = sql<number>`nextval(pg_get_serial_sequence('argus_private.lanes', 'id'))`;
  return (await queries(client).selectNoFrom(next.as('id')).executeTakeFirstOrThrow()).id;
}

/** Returns the id of a new lane, whose layout is still to be saved. */
export async function insertLane(
  client: Client,
  context: Context,
  { step, clock }: Moment,
  id?: number,
): Promise<number> {
  const lane = { id, context: JSON.stringify(context), step, clock: new Date(clock) };
  return (
    await queries(client).insertInto('argus_private.lanes').values(lane).returning('id').executeTakeFirstOrThrow()
  ).id;
}
