// Turns a root's rows into (profile, key, data, w) for all the profiles that hang on it.
// One statement serves every indexed member: a member's row names its templates, and a CASE picks each one out.
import { groupBy, sortBy, uniqueBy } from '../collections.js';
import type { Expr, Param } from '../expr/expr.js';
import { print } from '../expr/print.js';
import type { Arm, Filing, Production, Template } from '../network/production.js';
import { digest } from '../text.js';
import { columnSql, spell, unionAll } from './columns.js';

/** The least and greatest value that the members of a range filing accept. */
export type Extent = readonly [low: number, high: number];

export interface Audience {
  /** All on one root. */
  readonly productions: readonly Production[];
  readonly extents: ReadonlyMap<string, Extent>;
  /** A condition that picks the rows `_m` of argus_private.members to serve. */
  readonly members: string;
  readonly clock: string;
}

interface Filed {
  readonly production: Production;
  readonly arm: Arm;
  readonly filing: Filing;
}

/** Each takes a column of the query, and PostgreSQL allows 1,664. */
const PATHS_PER_QUERY = 50;

/** Equal for the members that one statement can test against every row. */
export function armId({ root, key, data }: Production, { conditions }: Arm): string {
  return digest([root, conditions.map(({ id }) => id), key.id, data.id]);
}

/** An expression over a member `_m`. With `once`, its arguments are cast once for the member and not for each row. */
export function memberSql(expr: Expr, clock = 'now()', once = false): string {
  const param = ({ index, type }: Param): string => {
    const value = `CAST(_m.args[${index + 1}] AS ${type})`;
    return once ? `CAST((SELECT ${value}) AS ${type})` : value;
  };
  return print(expr, { column: columnSql, param, clock });
}

function dispatch(selector: string, templates: readonly Template[], clock: string): string {
  const branch = (some: readonly Template[]): string => {
    const half = some.length >> 1;
    return half === 0
      ? memberSql(some[0].expr, clock)
      : `CASE WHEN ${selector} < ${some[half].id} THEN ${branch(some.slice(0, half))} ELSE ${branch(some.slice(half))} END`;
  };
  return branch(
    sortBy(
      uniqueBy(templates, ({ id }) => id),
      ({ id }) => id.padStart(20),
    ),
  );
}

function inRange(filing: Filing, extents: Audience['extents']): string {
  const [low, high] = extents.get(filing.id) ?? [-Infinity, Infinity];
  const probe = spell(filing.probe);
  const bounds = [
    ...(Number.isFinite(low) ? [`${probe} >= ${low}`] : []),
    ...(Number.isFinite(high) ? [`${probe} <= ${high}`] : []),
  ];
  return bounds.join(' AND ') || `${probe} IS NOT NULL`;
}

/** For many rows, the filed hashes are loaded into a hash table once, and only the rows that are in it go to the index. */
function candidates(rows: string, filings: readonly Filing[], { extents }: Audience, many: boolean): string {
  const passes = (filing: Filing): string => {
    if (filing.kind === 'range') return inRange(filing, extents);
    return many
      ? `${spell(filing.probe)} IN (SELECT _f.k FROM argus_private.filed AS _f WHERE _f.path = ${filing.id} AND _f.k IS NOT NULL)`
      : 'true';
  };
  const searches = filings.map((filing, i) => {
    const found =
      filing.kind === 'equal'
        ? `_f.path = ${filing.id} AND _f.k = ${spell(filing.probe)}`
        : `_f.paths @> CAST(${filing.id} AS bigint) AND _f.span @> ${spell(filing.probe)}`;
    return `SELECT _f.profile, _f.arm FROM argus_private.filed AS _f WHERE _0.f${i} AND ${found}`;
  });
  const flagged = `SELECT _0.*, ${filings.map((filing, i) => `${passes(filing)} AS f${i}`).join(', ')} FROM (${rows}) AS _0 OFFSET 0`;
  return `(SELECT * FROM (${flagged}) AS _0 WHERE ${filings.map((_, i) => `_0.f${i}`).join(' OR ')} OFFSET 0) AS _0, LATERAL (${unionAll(searches)} OFFSET 0) AS _f`;
}

function searchSql(rows: string, audience: Audience, filed: readonly Filed[], many: boolean): string {
  const { members, clock } = audience;
  const slots = groupBy(
    filed.flatMap(({ arm }) => arm.conditions.map((template, i) => ({ template, slot: `_m.conditions[${i + 1}]` }))),
    ({ slot }) => slot,
  );
  const tests = [...slots].map(
    ([slot, uses]) =>
      `(${slot} IS NULL OR (${dispatch(
        slot,
        uses.map(({ template }) => template),
        clock,
      )}) IS TRUE)`,
  );
  const [key, data] = (['key', 'data'] as const).map((part) =>
    dispatch(
      `_m.${part}`,
      filed.map(({ production }) => production[part]),
      clock,
    ),
  );
  return `SELECT _m.profile, ${key} AS key, ${data} AS data, _0.w
    FROM ${candidates(
      rows,
      uniqueBy(
        filed.map(({ filing }) => filing),
        ({ id }) => id,
      ),
      audience,
      many,
    )},
      LATERAL (SELECT * FROM argus_private.members AS _m WHERE _m.profile = _f.profile AND _m.arm = _f.arm AND (${members}) IS TRUE OFFSET 0) AS _m
    WHERE (${tests.join(' AND ')}) IS TRUE`;
}

/** The queries for the members that are in the predicate index: one, unless they are filed under very many expressions. */
export function indexedSql(rows: string, audience: Audience, many: boolean): string[] {
  const filed = audience.productions.flatMap((production) =>
    production.arms.flatMap((arm) => (arm.filing ? [{ production, arm, filing: arm.filing }] : [])),
  );
  const paths = [...groupBy(filed, ({ filing }) => filing.id).values()];
  return [...groupBy(paths.keys(), (i) => Math.floor(i / PATHS_PER_QUERY)).values()].map((some) =>
    searchSql(
      rows,
      audience,
      some.flatMap((i) => paths[i]),
      many,
    ),
  );
}

/** One query for each kind of member that has nothing to be filed under. */
export function scanSql(rows: string, { productions, members, clock }: Audience): string[] {
  const unfiled = productions.flatMap((production) =>
    production.arms.filter(({ filing }) => !filing).map((arm) => ({ production, arm, id: armId(production, arm) })),
  );
  return uniqueBy(unfiled, ({ id }) => id).map(({ production: { key, data }, arm, id }) => {
    const tests = arm.conditions.map(({ expr }) => `${memberSql(expr, clock, true)} IS TRUE`).join(' AND ') || 'true';
    return `SELECT _m.profile, ${memberSql(key.expr, clock)} AS key, ${memberSql(data.expr, clock)} AS data, _0.w
      FROM (SELECT * FROM argus_private.members AS _m WHERE _m.scan = ${id} AND (${members}) IS TRUE OFFSET 0) AS _m,
        LATERAL (SELECT * FROM (${rows}) AS _0 WHERE _m.profile IS NOT NULL AND (${tests}) IS TRUE OFFSET 0) AS _0`;
  });
}

/** Files the given members' arm, and returns the extent of their ranges. */
export function fileSql(filing: Filing, arm: number, profiles: string): string {
  const from = `argus_private.members AS _m`;
  const where = `_m.profile = ANY (${profiles}) AND _m.arm = ${arm}`;
  const insert =
    filing.kind === 'equal'
      ? `INSERT INTO argus_private.filed (path, profile, arm, k) SELECT DISTINCT ${filing.id}, _m.profile, _m.arm, ${memberSql(filing.hash)}
       FROM ${from}${filing.list ? `, unnest(${memberSql(filing.list)}) AS _e` : ''} WHERE ${where}`
      : `INSERT INTO argus_private.filed (path, profile, arm, paths, span)
       SELECT ${filing.id}, _m.profile, _m.arm, int8range(${filing.id}, ${filing.id}, '[]'), numrange(_r.low, _r.high, '[]')
       FROM ${from}, LATERAL (SELECT ${memberSql(filing.low)} AS low, ${memberSql(filing.high)} AS high) AS _r WHERE ${where} AND (_r.low > _r.high) IS NOT TRUE`;
  return `WITH filed AS (${insert} RETURNING span)
    SELECT min(coalesce(lower(span), '-Infinity')) AS low, max(coalesce(upper(span), 'Infinity')) AS high FROM filed`;
}
