// One comparison of a fresh run of a query with the profile's open alerts and silent matches.
// An alert accounts for a row with its key and data. A silent match has no data, so it accounts for a row with its key.
import { literal } from '../../../common/text.js';
import { type Client, rowsOf } from '../../database/database.js';
import { unpaired, type Values } from './floats.js';
import type { KeyPart } from './key-parts.js';

export interface Comparison {
  readonly profile: number;
  /** SQL for the fresh run's [key, data] rows. */
  readonly query: string;
  readonly key: readonly KeyPart[];
  /** Columns whose values move with the clock, and so cannot be compared across two moments. */
  readonly timed: readonly string[];
  /** The tolerance of each column that holds floats. */
  readonly floats: ReadonlyMap<string, number>;
}

/** Each row is a text that is the same at every look. */
export interface Difference {
  readonly missing: readonly string[];
  readonly extra: readonly string[];
}

interface Leftover {
  readonly side: 'query' | 'alert' | 'silent';
  readonly key: Values;
  readonly data: Values;
}

function jsonArray(items: readonly string[]): string {
  return `to_jsonb(ARRAY[${items.join(', ')}]::jsonb[])`;
}

/** SQL for the `Values` of some JSON, in which `floats` are the paths to floats, with their tolerances. */
function valuesSql(json: string, floats: readonly (readonly [path: string, tolerance: number])[]): string {
  // The paths are removed last first, so that removing one from an array does not move the others.
  const exact = [json, ...floats.map(([path]) => path).reverse()].join(' - ');
  const pairs = floats.map(([path, tolerance]) => `jsonb_build_array(${json} -> ${path}, ${tolerance})`);
  return `jsonb_build_object('digest', jsonb_hash_extended(${exact}, 0)::text, 'floats', ${jsonArray(pairs)})`;
}

/** Gives the rows that equality does not account for. Keys are compared only if there are silent matches. */
function leftoversSql({ key, timed, floats }: Comparison): string {
  const parts = key.filter(({ column }) => column === undefined || !timed.includes(column));
  const keyFrom = (side: 'stored' | 'fresh'): string =>
    `CASE WHEN EXISTS (TABLE silent) THEN ${jsonArray(parts.map((part) => part[side]))} ELSE '[]' END`;
  const keyFloats = parts.flatMap(({ column = '' }, at) => {
    const tolerance = floats.get(column);
    return tolerance === undefined ? [] : [[String(at), tolerance] as const];
  });
  const dataFloats = [...floats].map(([column, tolerance]) => [`${literal(column)}::text`, tolerance] as const);
  return `
    WITH silent AS (SELECT key FROM argus_private.matches WHERE profile = $1 AND alert IS NULL),
    fresh AS (SELECT ${keyFrom('fresh')}, (r -> 1) - $3::text[] FROM argus_private.run_as_owner($1, $2) AS r),
    alerts AS (
      SELECT ${keyFrom('stored')}, a.data - $3::text[]
      FROM argus.alerts a LEFT JOIN argus_private.matches m ON m.profile = $1 AND m.alert = a.id
      WHERE a.profile = (SELECT name FROM argus.profiles WHERE id = $1) AND a.resolved_at IS NULL),
    leftovers (side, key, data) AS (
      SELECT 'query', * FROM (TABLE fresh EXCEPT ALL TABLE alerts) AS d
      UNION ALL SELECT 'alert', * FROM (TABLE alerts EXCEPT ALL TABLE fresh) AS d
      UNION ALL SELECT 'silent', ${keyFrom('stored')}, '{}' FROM silent m),
    judged AS (
      SELECT *, count(*) FILTER (WHERE side = 'query') OVER same = count(*) FILTER (WHERE side = 'silent') OVER same
                AND NOT bool_or(side = 'alert') OVER same AS agrees
      FROM leftovers WINDOW same AS (PARTITION BY key))
    SELECT side, ${valuesSql('key', keyFloats)} AS key, ${valuesSql('data', dataFloats)} AS data
    FROM judged WHERE NOT agrees`;
}

function wholeRow({ key, data }: Leftover): Values {
  return { digest: `${key.digest} ${data.digest}`, floats: [...key.floats, ...data.floats] };
}

/** Floats are cut short, since their last digits may differ from one look to the next. */
function describe(row: Leftover): string {
  const { digest, floats } = wholeRow(row);
  const shorten = (_: string, value: unknown): unknown => (typeof value === 'number' ? value.toPrecision(3) : value);
  return JSON.stringify([row.side, digest, floats], shorten);
}

export async function findDifference(client: Client, comparison: Comparison): Promise<Difference> {
  const { profile, query, timed } = comparison;
  const leftovers = await rowsOf<Leftover>(client, leftoversSql(comparison), [profile, query, timed]);
  const from = (side: Leftover['side']): Leftover[] => leftovers.filter((row) => row.side === side);
  const [unalerted, extraAlerts] = unpaired(from('query'), from('alert'), wholeRow);
  const [missing, extraSilent] = unpaired(unalerted, from('silent'), ({ key }) => key);
  return { missing: missing.map(describe), extra: [...extraAlerts, ...extraSilent].map(describe) };
}
