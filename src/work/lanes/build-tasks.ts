// The work of a build as a list of tasks, which is the same whether they share one transaction or take many.
import { required } from '../../../common/collections.js';
import type { Build, Fill, MatchFill } from '../../../rete/delta/build.js';
import type { Slice } from '../../../rete/delta/slices.js';
import type { Network } from '../../../rete/network/network.js';
import { limitError } from '../../database/failures.js';
import type { Statements } from '../../database/statements.js';
import type { Dispatchers } from '../matching/dispatchers.js';
import { historyFor } from '../matching/history.js';
import type { Matches } from '../matching/matches.js';
import type { Task } from '../pieces/course.js';

/** The rows written so far: of state, of `match` nodes, and of the profiles' results. */
export interface Tally {
  stored: number;
  matched: number;
  found: number;
}

/** One run of a task. */
export interface BuildPiece {
  readonly statements: Statements;
  readonly tally: Tally;
  /** Where the results are gathered, for as long as the transaction lasts. */
  readonly matches: Matches;
  /** Absent if the whole build is one transaction. */
  readonly slice?: Slice;
  /** Whether the logs undo any rows that it reads. */
  readonly isCorrected: boolean;
}

export type BuildTask = Task<BuildPiece>;

export interface Site {
  readonly dispatchers: Dispatchers;
  readonly network: Network;
  readonly plan: Build;
  readonly clock: string;
  readonly maxStateRows: number;
  readonly isInPieces: boolean;
  table(id: string): string;
}

function statementTask(sql: string, isInstant: boolean): BuildTask {
  return { isInstant, run: ({ statements }) => statements.run(sql) };
}

function requireRoom({ stored, matched }: Tally, most: number): void {
  if (Math.max(stored, matched) > most)
    throw limitError(
      `it needs more than ${most} rows of state; narrow the query, or raise max_state_rows in argus.settings`,
    );
}

/** An INSERT stops just past the limit. */
function fillTasks({ maxStateRows, isInPieces }: Site, { create, scan, insert, index, merge }: Fill): BuildTask[] {
  const run = async ({ statements, tally, slice }: BuildPiece): Promise<void> => {
    tally.stored +=
      merge && slice
        ? (await statements.run<[number]>(merge(slice)))[0][0]
        : await statements.count(insert(slice, Math.max(0, maxStateRows - tally.stored) + 1));
    requireRoom(tally, maxStateRows);
  };
  return merge && isInPieces
    ? [statementTask(`${create}; ${index}`, true), { scan, run, needsIndexes: true }]
    : [statementTask(create, true), { scan, run }, statementTask(index, false)];
}

/** Rows that cancel must do so within their piece, since the table will be cut in other places when it is read. */
function matchTasks(site: Site, { create, scan, match, addNetted }: MatchFill): BuildTask[] {
  const { dispatchers, network, clock, maxStateRows } = site;
  const table = site.table(match.id);
  const run = async ({ statements, tally, slice, isCorrected }: BuildPiece): Promise<void> => {
    const dispatcher = required(dispatchers.ofMatch(match.id), 'the filters');
    const target = slice && isCorrected ? `${table}_gross` : table;
    const insert = (query: string): string => `
      WITH _added AS (INSERT INTO ${target} SELECT * FROM (${query}) AS _x
        LIMIT ${Math.max(0, maxStateRows - Math.max(tally.stored, tally.matched)) + 1} RETURNING 1)
      SELECT count(*)::float8 FROM _added`;
    if (target !== table) await statements.run(`CREATE UNLOGGED TABLE ${target} (LIKE ${table})`);
    const { columns } = network.node(match.inputs[0]);
    for await (const rows of historyFor(statements, dispatcher, scan.sql(slice), columns)) {
      tally.matched += (await dispatcher.select<[number]>({ statements, rows, clock }, insert))?.[0] ?? 0;
      requireRoom(tally, maxStateRows);
    }
    if (target !== table) await statements.run(`${addNetted(target)}; DROP TABLE ${target}`);
  };
  return [statementTask(create, true), { scan, run }];
}

/** The whole result of every newcomer on a root, from one scan of it. */
function resultTask({ dispatchers, network, plan, clock }: Site, root: string): BuildTask {
  const scan = plan.rows(root);
  const run = async ({ statements, matches, slice }: BuildPiece): Promise<void> => {
    const dispatcher = dispatchers.ofRoot(root);
    for await (const rows of historyFor(statements, dispatcher, scan.sql(slice), network.node(root).columns)) {
      await matches.gather(dispatcher, { statements, rows, clock });
      if (matches.isOverfull) await statements.run('SELECT argus_private.refuse_matches(NULL)');
    }
  };
  return { scan, run };
}

export function tasksOf(site: Site): BuildTask[] {
  const { plan, network, dispatchers } = site;
  const roots = dispatchers.members.size > 0 ? new Set(network.productions.map(({ root }) => root)) : [];
  return [
    ...plan.fills.flatMap((fill) => ('match' in fill ? matchTasks(site, fill) : fillTasks(site, fill))),
    ...[...roots].map((root) => resultTask(site, root)),
  ];
}
