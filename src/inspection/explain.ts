import { sum } from '../../common/collections.js';
import { describeClause } from '../../patterns/explain.js';
import { queryRows } from '../../rete/delta/batch.js';
import { type Block, Program } from '../../rete/delta/program.js';
import { ALERT_OUTPUT, type Output, selectionSql } from '../../rete/delta/selection.js';
import { describeNetwork, nodeNames, section } from '../../rete/explain.js';
import type { Network } from '../../rete/network/network.js';
import type { MatchNode } from '../../rete/network/node.js';
import type { Selection } from '../../rete/network/production.js';
import { type Client, rowsOf, transaction, withConnection } from '../database/database.js';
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
  readonly part: string;
  readonly args: readonly string[];
}

export interface ExplainOptions {
  /** Whether to show the delta SQL, and the names of the tables in it. By default it is shown. */
  readonly sql?: boolean;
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

async function describePlan(client: Client, lane: number, { part, args }: Status, withSql: boolean): Promise<string[]> {
  const layout = await Layout.load(client, lane);
  const own = layout.keeping(({ id }) => id === part);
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
  const members = await rowsOf<{ member: FeedMember; others: number }>(
    client,
    `
    SELECT m.plan AS member, (SELECT count(*)::integer - 1 FROM argus_private.feed_members WHERE feed = m.feed) AS others
    FROM argus_private.feed_members m JOIN argus.profiles p ON p.id = m.profile WHERE p.name = $1`,
    [name],
  );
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
        const status = (
          await rowsOf<Status>(
            client,
            `
      SELECT s.state, s.strategy, s.reason, s.error, s.key, m.lane, m.part, m.args
      FROM argus.profile_status s JOIN argus.profiles p USING (name)
      LEFT JOIN argus_private.members m ON m.profile = p.id WHERE name = $1`,
            [name],
          )
        ).at(0);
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
