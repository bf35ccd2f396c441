import { sql } from 'kysely';
import { remember } from '../../common/collections.js';
import { digest } from '../../common/text.js';
import type { PatternQuery } from '../../patterns/plan/plan.js';
import { type Shape, shapeOf } from '../../rete/analysis/shape.js';
import type { Client, Context } from '../database/database.js';
import { anyOf, queries } from '../database/queries.js';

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

const ANALYSIS = sql<Pick<Definition, 'definition' | 'columns' | 'context' | 'opaque' | 'blind' | 'pattern' | 'clock'>>`
  json_build_object(
    'definition', p.analysis -> 'definition', 'columns', p.analysis -> 'columns', 'opaque', p.analysis -> 'opaque',
    'context', (p.analysis -> 'context') - 'search_path', 'blind', p.analysis -> 'blind',
    'pattern', p.analysis -> 'pattern',
    'clock', (p.analysis ->> 'clock')::boolean
      OR (p.analysis #> '{pattern, clauses}' @> '[{"timedOut": true}]') IS TRUE)`;

/** What the profiles of each shape share. */
type Shapes = Map<string, Pick<Definition, 'shape' | 'columns' | 'context'>>;

/** More would hold up the event loop, and take memory for text that is soon dropped. */
const LOADED_AT_ONCE = 2000;

async function loadSome(client: Client, ids: readonly number[], shapes: Shapes): Promise<Definition[]> {
  const rows = await queries(client)
    .selectFrom('argus.profiles as p')
    .innerJoin('argus_private.runs as r', (join) =>
      join.onRef('r.id', '=', 'p.id').onRef('r.version', '=', 'p.version'),
    )
    .select(['p.id', 'p.version', 'p.owner', 'p.key', 'r.stale', ANALYSIS.as('analysis')])
    .where('p.id', '=', anyOf(ids))
    .orderBy('p.id')
    .execute();
  return rows.map(({ id, version, owner, key, stale, analysis }) => {
    const { definition, opaque, blind, clock, pattern } = analysis;
    const { key: text, literals } = shapeOf(definition);
    const traits = [text, analysis.columns, key, analysis.context, opaque];
    const { shape, columns, context } = remember(shapes, JSON.stringify(traits), () => ({
      shape: digest(traits),
      columns: analysis.columns,
      context: analysis.context,
    }));
    return {
      id,
      version,
      owner,
      key,
      stale,
      definition,
      columns,
      context,
      opaque,
      blind,
      clock,
      pattern,
      shape,
      literals,
    };
  });
}

/** Leaves out profiles that have been deleted or edited since the engine last heard of them. */
export async function loadDefinitions(client: Client, ids: readonly number[]): Promise<Definition[]> {
  const shapes: Shapes = new Map();
  const loaded: Definition[] = [];
  for (const waiting = [...new Set(ids)].sort((a, b) => a - b); waiting.length > 0;)
    loaded.push(...(await loadSome(client, waiting.splice(0, LOADED_AT_ONCE), shapes)));
  return loaded;
}

export function contextKey({ TimeZone, DateStyle, IntervalStyle }: Context): string {
  return JSON.stringify([TimeZone, DateStyle, IntervalStyle]);
}
