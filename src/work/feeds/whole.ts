// Plans a pattern query, and computes it from nothing, storing nothing.
import { remember } from '../../../common/collections.js';
import type { Results } from '../../../patterns/feed/feed.js';
import { answers, fill, rowsLiteral } from '../../../patterns/plan/outlet.js';
import { type PatternPlan, planQuery } from '../../../patterns/plan/plan.js';
import { type Changed, wholeInput } from '../../../patterns/plan/reading.js';
import type { Typing } from '../../../patterns/plan/typing.js';
import { deparse, parseSelect } from '../../../rete/analysis/syntax.js';
import type { Table } from '../../../rete/core/facts.js';
import { inThePast } from '../../../rete/rerun.js';
import { contextKey, type Subject } from '../../catalog/definitions.js';
import { KnownFacts } from '../../catalog/facts.js';
import type { SystemTables } from '../../catalog/system-tables.js';
import { type Client, contextSettings, setLocal } from '../../database/database.js';
import { queries } from '../../database/queries.js';
import { FeedMatcher } from './matching/matcher.js';
import { type PatternSession, select } from './matching/session.js';

export interface Planned {
  readonly plan: PatternPlan;
  readonly facts: KnownFacts;
}

const PLANNING_TIME_LIMIT = '10s';

export async function aggregateNames(client: Client): Promise<Set<string>> {
  const rows = await queries(client)
    .withTables<SystemTables>()
    .withSchema('pg_catalog')
    .selectFrom('pg_proc')
    .select('proname')
    .distinct()
    .where('prokind', '=', 'a')
    .execute();
  return new Set(rows.map(({ proname }) => proname));
}

/** Must not be called in a transaction. `known` is shared by profiles that are planned together. */
export async function planPattern(
  client: Client,
  profile: Subject,
  known = new Map<string, { facts: KnownFacts; typings: Map<string, Typing> }>(),
): Promise<Planned> {
  const { pattern, context } = profile;
  if (!pattern || pattern === true) throw new Error('the pattern has not been translated');
  const { facts, typings } = remember(known, contextKey(context), () => ({
    facts: new KnownFacts(context),
    typings: new Map<string, Typing>(),
  }));
  const settings = setLocal([...contextSettings(context), `statement_timeout = '${PLANNING_TIME_LIMIT}'`]);
  const plan = await planQuery(
    {
      select: (sql, width) => select(client, profile.opaque ? profile.id : undefined, sql, width, settings),
      typings: profile.opaque ? undefined : typings,
      compile: (pure) => facts.compile(client, pure),
    },
    { ...profile, pattern },
  );
  return { plan, facts };
}

/**
 * Matches every pattern in a query, and returns what fills the holes of SQL with their output.
 * With `later`, it reads the tables as they were before those changes.
 */
export async function matchWhole(
  session: PatternSession,
  { plan, facts }: Planned,
  { clock, limit, later = new Map() }: { clock: number; limit: number; later?: Changed },
): Promise<(sql: string) => string> {
  const outputs = new Map<number, Results>();
  const filled = (sql: string): string => fill(sql, (clause) => rowsLiteral(outputs.get(clause) ?? []));
  for (const clause of plan.clauses) {
    const sql = wholeInput(clause.input, later);
    const past =
      later.size > 0 && clause.input.source.obstacle
        ? deparse({ SelectStmt: inThePast(facts, parseSelect(sql), ({ source }: Table) => later.get(source)) })
        : sql;
    const matcher = new FeedMatcher(clause.input, [[1, clause]]);
    outputs.set(clause.number, await matcher.whole(session, { sql: filled(past), clock, limit }, filled));
  }
  return filled;
}

/** A query for [key, data] rows. */
export async function wholeAnswer(
  session: PatternSession,
  planned: Planned,
  options: Parameters<typeof matchWhole>[2],
): Promise<string> {
  const { later } = options;
  return (await matchWhole(session, planned, options))(
    later?.size ? answers(planned.facts, planned.plan.outlet, ({ source }) => later.get(source)).sql : planned.plan.sql,
  );
}
