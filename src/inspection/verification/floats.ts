// The last digits of a float sum depend on the order of its rows, and every order is right.
// So floats, and nothing else, are compared with a tolerance.
import { sql } from 'kysely';
import { groupBy } from '../../../common/collections.js';
import type { Client } from '../../database/database.js';
import { queries } from '../../database/queries.js';

/** Some values of a row: a digest of the exact ones, and each float column as JSON with its relative tolerance. */
export interface Values {
  readonly digest: string;
  readonly floats: readonly (readonly [value: unknown, tolerance: number])[];
}

const TOLERANCES = { float4: 1e-5, float8: 1e-11 };

type FloatType = keyof typeof TOLERANCES;

/** `query` gives the types of the columns. Domains and arrays are followed down to what they hold. */
function floatsAmong(client: Client, profile: number, query: string): Promise<{ place: number; type: FloatType }[]> {
  const listed = sql<{ place: number; type: number }>`(
    SELECT place::integer - 1, type::oid
    FROM argus_private.run_as_owner(${profile}, ${query}) AS r,
      jsonb_array_elements_text(r) WITH ORDINALITY AS c (type, place)
    UNION
    SELECT place, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END FROM types JOIN pg_type ON oid = type)`;
  return queries(client)
    .withRecursive('types(place, type)', () => listed)
    .selectFrom('types')
    .innerJoin('pg_type', 'oid', 'type')
    .select(['place', 'typname as type'])
    .where('oid', 'in', [sql<number>`'float4'::regtype`, sql<number>`'float8'::regtype`])
    .$narrowType<{ type: FloatType }>()
    .execute();
}

/** The tolerance of each of a query's columns that holds floats. No row of the query is computed. */
export async function floatColumns(
  client: Client,
  profile: number,
  query: string,
  columns: readonly string[],
): Promise<Map<string, number>> {
  if (columns.length === 0) return new Map();
  const aliases = columns.map((_, i) => `c${i}`);
  const types = aliases.map((alias) => `CAST(pg_catalog.pg_typeof(_q.${alias}) AS pg_catalog.oid)`);
  const floats = await floatsAmong(
    client,
    profile,
    `SELECT pg_catalog.to_jsonb(ARRAY[${types.join(', ')}]) FROM (SELECT) AS _one
     LEFT JOIN (SELECT * FROM (${query}\n) AS _all LIMIT 0) AS _q (${aliases.join(', ')}) ON true`,
  );
  return new Map(floats.map(({ place, type }) => [columns[place], TOLERANCES[type]]));
}

interface Entry<Row> {
  readonly row: Row;
  /** What must be equal: the digest, the shape of arrays, and where they hold NULL, NaN or an infinity. */
  readonly exact: string;
  readonly numbers: readonly { value: number; tolerance: number }[];
}

function entryOf<Row>(row: Row, { digest, floats }: Values): Entry<Row> {
  const numbers: { value: number; tolerance: number }[] = [];
  const shapes = floats.map(([json, tolerance]) =>
    JSON.stringify(json, (_, value: unknown) => {
      if (typeof value !== 'number') return value;
      numbers.push({ value, tolerance });
      return 0;
    }),
  );
  return { row, exact: [digest, ...shapes].join(), numbers };
}

/** Orders entries with one `exact` by the first number in which they differ by more than its tolerance. */
function order(left: Entry<unknown>, right: Entry<unknown>): number {
  for (const [i, { value, tolerance }] of left.numbers.entries()) {
    const other = right.numbers[i].value;
    if (Math.abs(value - other) > tolerance * Math.max(Math.abs(value), Math.abs(other))) return value - other;
  }
  return 0;
}

/** Pairs off the rows of two lists whose values agree, and returns what is left of each. */
export function unpaired<Row>(
  left: readonly Row[],
  right: readonly Row[],
  valuesOf: (row: Row) => Values,
): [Row[], Row[]] {
  const [leftGroups, rightGroups] = [left, right].map((rows) =>
    groupBy(
      rows.map((row) => entryOf(row, valuesOf(row))),
      ({ exact }) => exact,
    ),
  );
  const paired = new Set<Row>();
  for (const [exact, group] of leftGroups) {
    const [ours, theirs] = [group.toSorted(order), (rightGroups.get(exact) ?? []).toSorted(order)];
    for (let i = 0, j = 0; i < ours.length && j < theirs.length;) {
      const comparison = order(ours[i], theirs[j]);
      if (comparison === 0) paired.add(ours[i].row).add(theirs[j].row);
      if (comparison <= 0) i++;
      if (comparison >= 0) j++;
    }
  }
  return [left.filter((row) => !paired.has(row)), right.filter((row) => !paired.has(row))];
}
