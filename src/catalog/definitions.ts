import { digest } from '../../common/text.js';
import type { PatternQuery } from '../../patterns/plan/plan.js';
import { type Shape, shapeOf } from '../../rete/analysis/shape.js';
import { type Client, type Context, rowsOf } from '../database/database.js';

/** A profile's query as registration analysed it. */
export interface Definition {
  readonly id: number;
  readonly version: number;
  readonly owner: string;
  readonly stale: boolean;
  readonly definition: string;
  readonly columns: readonly string[];
  readonly key: readonly string[] | null;
  readonly context: Context;
  /** Why it must be run whole, as its owner. */
  readonly opaque: string | null;
  /** Some changes to its result cannot be captured. */
  readonly blind: boolean;
  readonly clock: boolean;
  /** For a row pattern, `definition` is that of its surrogate, and this is the rest. It is true until there is one. */
  readonly pattern: PatternQuery['pattern'] | true | null;
  /** Equal for profiles that differ only in their literals. */
  readonly shape: string;
  readonly literals: Shape['literals'];
}

/** All that it takes to run a text. */
export type Subject = Pick<
  Definition,
  'id' | 'definition' | 'columns' | 'key' | 'context' | 'opaque' | 'pattern' | 'clock'
>;

/** Leaves out profiles that have been deleted or edited since the engine last heard of them. */
export async function loadDefinitions(client: Client, ids: readonly number[]): Promise<Definition[]> {
  const rows = await rowsOf<Omit<Definition, 'shape' | 'literals'>>(
    client,
    `
    SELECT p.id::float8, p.version, p.owner::text, p.key, r.stale, a.definition, a.columns, a.context - 'search_path' AS context, a.opaque, a.blind, a.pattern,
           a.clock OR (a.pattern -> 'clauses' @> '[{"timedOut": true}]') IS TRUE AS clock
    FROM argus.profiles p JOIN argus_private.runs r USING (id, version),
      jsonb_to_record(p.analysis) AS a (definition text, columns text[], context jsonb, opaque text, blind boolean, clock boolean, pattern jsonb)
    WHERE p.id = ANY ($1) ORDER BY p.id`,
    [ids],
  );
  return rows.map((row) => {
    const { key, literals } = shapeOf(row.definition);
    return { ...row, literals, shape: digest([key, row.columns, row.key, row.context, row.opaque]) };
  });
}

export function contextKey({ TimeZone, DateStyle, IntervalStyle }: Context): string {
  return JSON.stringify([TimeZone, DateStyle, IntervalStyle]);
}
