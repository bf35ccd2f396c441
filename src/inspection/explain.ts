import { sum } from '../../common/collections.js';
import { describeClause } from '../../patterns/explain.js';
import { queryRows } from '../../rete/delta/batch.js';
import { Program } from '../../rete/delta/program.js';
import type { Block } from '../../rete/delta/stage.js';
import { ALERT_OUTPUT, type Output, selectionSql } from '../../rete/delta/selection.js';
import { describeNetwork, nodeNames, section } from '../../rete/explain.js';
import type { Network } from '../../rete/network/network.js';
import type { MatchNode } from '../../rete/network/node.js';
import type { Selection } from '../../rete/network/production.js';
import { type Client, transaction, withConnection } from '../database/database.js';
import { queries } from '../database/queries.js';
import type { FeedMember } from '../work/feeds/member.js';
import { Layout } from '../work/lanes/layout.js';

interface Status {
  readonly state: string;
  readonly strategy: string | null;
  readonly reason: string | null;
  readonly error: string | null;
  readonly key: readonly string[] | null;
  readonly lane: number | null;
  readonly part: string | null;
  readonly args: readonly string[] | null;
}

export interface ExplainOptions {
  /** Whether to show the delta SQL, and the names of the tables in it. By default it is shown. */
  readonly sql?: boolean;
}

function statusOf(client: Client, name: string): Promise<Status | undefined> {
  return queries(client)
    .selectFrom('argus.profile_status as s')
    .innerJoin('argus.profiles as p', 'p.name', 's.name')
    .leftJoin('argus_private.members as m', 'm.profile', 'p.id')
    .select(['s.state', 's.strategy', 's.reason', 's.error', 's.key', 'm.lane', 'm.args'])
    .select((eb) => eb.cast<string | null>('m.part', 'text').as('part'))
    .where('s.name', '=', name)
    .$narrowType<Pick<Status, 'state'>>()
    .executeTakeFirst();
}

/** The statements of each node, and those that test the profile's own conditions on the rows that the index offers. */
function stepStatements(network: Network, table: (state: string) => string, args: readonly string[]): Block[] {
  const [production] = network.productions;
  const rows = queryRows('TABLE candidates');
  const own = (id: number, selection: Selection, values: readonly string[], output: Output): string =>
    selectionSql(rows, new Map([[{ id, selection, args: values }, null]]), output, 'now()');
  return [
    ...new Program(network, table).stages.flatMap(({ blocks }) => blocks),
    ...production.filters.map((filter) => ({
      id: filter.node,
      text: own(filter.tag, filter, filter.args, network.node(filter.node) as MatchNode),
    })),
    { id: 'matches', text: own(0, production, args, ALERT_OUTPUT) },
  ];
}

async function describePlan(client: Client, lane: number, status: Status, withSql: boolean): Promise<string[]> {
  const args = status.args ?? [];
  const layout = await Layout.load(client, lane);
  const own = layout.keeping(({ id }) => id === status.part);
  const sizes = await queries(client)
    .selectFrom('argus_private.members')
    .select((eb) => [eb.cast<string>('part', 'text').as('part'), eb.fn.countAll<number>().as('size')])
    .where('lane', '=', lane)
    .groupBy('part')
    .execute();
  const others = (node: string): number => {
    const groups = new Set(layout.groupsUsing(({ nodes }) => nodes.some(({ id }) => id === node)));
    return sum(sizes.filter((each) => groups.has(each.part)).map(({ size }) => size)) - 1;
  };
  const table = (state: string): string => layout.table(state);
  const names = nodeNames(own.network);
  const statements = (withSql ? stepStatements(own.network, table, args) : []).flatMap(({ id, text }) => [
    `-- ${names.get(id) ?? 'matches'}`,
    ...text
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean),
  ]);
  return [
    ...describeNetwork(own.network, {
      notes: own.groups[0].notes,
      args,
      others,
      table: (state) => (withSql ? table(state) : undefined),
    }),
    ...section('delta SQL', statements),
  ];
}

async function describePattern(client: Client, name: string): Promise<string[]> {
  const members = await queries(client)
    .selectFrom('argus_private.feed_members as m')
    .innerJoin('argus.profiles as p', 'p.id', 'm.profile')
    .select((eb) => [
      'm.plan as member',
      eb
        .selectFrom('argus_private.feed_members as o')
        .select(({ fn }) => fn.countAll<number>().as('count'))
        .whereRef('o.feed', '=', 'm.feed')
        .whereRef('o.profile', '<>', 'm.profile')
        .as('others'),
    ])
    .where('p.name', '=', name)
    .$narrowType<{ member: FeedMember; others: number }>()
    .execute();
  return members.flatMap(({ member, others }) => describeClause(member.plan.clauses[0], others));
}

/**
 * How a profile is run: its nodes, inferred predicates, what is stored and why, what is shared, and its delta SQL.
 * For a row pattern, its feed.
 */
export function explain(databaseUrl: string, name: string, { sql = true }: ExplainOptions = {}): Promise<string> {
  return withConnection(databaseUrl, 'explain', (client) =>
    transaction(
      client,
      async () => {
        const status = await statusOf(client, name);
        if (!status) throw new Error(`There is no profile named "${name}". See argus.profile_status for the names.`);
        const { state, strategy, reason, error, key, lane } = status;
        const heading = [
          `${name}: ${[state, strategy ?? []].flat().join(', ')}`,
          ...(reason ? [`reason: ${reason}`] : []),
          ...(error ? [`error: ${error}`] : []),
          ...(key ? [`key: (${key.join(', ')})`] : []),
          ...(state === 'pending' ? ['It has no plan until an engine has built it. Start one with "argus run".'] : []),
          '',
        ];
        return [
          ...heading,
          ...(lane === null ? await describePattern(client, name) : await describePlan(client, lane, status, sql)),
        ]
          .join('\n')
          .trimEnd();
      },
      'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY',
    ),
  );
}
