// The query that computes a stream's inputs: its plain items, and each expression that its calls need.
import pg from 'pg';
import { identifier } from '../../../../common/text.js';
import { BadCall, type ParameterKind } from '../../../../mining/core/aggregate.js';
import type { Argument } from '../../../../mining/language/arguments.js';
import type { Query } from '../../../../mining/language/query.js';
import type { Splice } from '../../../../mining/language/statement.js';
import { lowerVertical, type Vertical } from '../../../../mining/language/verticalize.js';
import { type Analysis, INTEGER, type Owner, textSql, type Type } from '../core/owner.js';
import type { Input } from '../core/plan.js';

export interface Value {
  /** As a column of `_q`. */
  readonly sql: string;
  readonly type: Type;
}

export const FLOAT = /^(real|double precision)$/;
export const MOMENT = /^(date|timestamp with(out)? time zone)$/;
const TYPES_DIFFER = ['42804', '42846'];

export function isNumeric({ stored }: Type): boolean {
  return INTEGER.test(stored) || FLOAT.test(stored) || stored === 'numeric';
}

/** Undefined if a value of that type cannot be given in that way. */
export function inputOf({ sql, type }: Value, kind: ParameterKind): Input | undefined {
  if (kind === 'text' || (kind === 'feature' && !isNumeric(type))) return { form: 'text', sql: textSql(sql, type) };
  if (kind === 'items') {
    const elements =
      type.name === 'text[]'
        ? sql
        : `CASE WHEN num_nulls(${sql}) = 0 THEN ARRAY(
          SELECT concat(_e) FROM (SELECT unnest(${sql}) AS _e) AS _u WHERE num_nulls(_e) = 0) END`;
    return type.isArray ? { form: 'items', sql: `to_json(${elements})` } : undefined;
  }
  if (isNumeric(type)) return { form: 'number', sql: `CAST(${sql} AS float8)` };
  if (type.stored === 'boolean' && kind === 'number')
    return { form: 'number', sql: `CAST(CAST(${sql} AS integer) AS float8)` };
  return kind === 'time' && (MOMENT.test(type.stored) || /^(interval|time without time zone)$/.test(type.stored))
    ? { form: 'number', sql: `round(date_part('epoch', ${sql}) * 1000000) / 1000` }
    : undefined;
}

/** Values keep their type if they have one in common, and otherwise become text. */
async function lower(
  owner: Owner,
  { statement, from }: Query,
  vertical: Vertical,
  earlier: readonly Splice[],
): Promise<Splice> {
  const before = statement
    .print(
      from.filter(({ end }) => end <= vertical.start),
      earlier,
    )
    .replace(/(,|((cross|left|inner|outer)\s+)*join)$/i, '');
  const args: Argument[] = [];
  for (const argument of vertical.arguments) {
    if (!/\.\s*\*$/.test(argument.expression)) args.push(argument);
    else
      args.push(
        ...(await owner.analyze(`SELECT ${argument.expression} ${before}`)).columns.map((name) => ({
          name,
          expression: argument.expression.slice(0, -1) + identifier(name),
        })),
      );
  }
  await owner.client.query('SAVEPOINT vertical');
  try {
    await owner.typesOf(`SELECT 1 ${before}, ${lowerVertical(vertical, args, false).text}`, 1);
    return lowerVertical(vertical, args, false);
  } catch (error) {
    if (!(error instanceof pg.DatabaseError) || !TYPES_DIFFER.includes(error.code ?? '')) throw error;
    await owner.client.query('ROLLBACK TO vertical');
    return lowerVertical(vertical, args, true);
  }
}

export class Probe {
  private constructor(
    readonly analysis: Analysis,
    readonly types: readonly Type[],
    readonly expressions: readonly string[],
  ) {}

  static async of(owner: Owner, query: Query, wanted: readonly string[]): Promise<Probe> {
    const { statement, items, from, verticals } = query;
    const splices: Splice[] = [];
    for (const vertical of verticals) splices.push(await lower(owner, query, vertical, splices));
    const expressions = [...new Set(wanted)];
    // An item with calls keeps its place among the columns, since a star before it may stand for any number.
    const list = [
      ...items.map(({ tokens, calls }, i) => (calls.length > 0 ? `0 AS argus_item_${i}` : statement.print(tokens))),
      ...expressions.map((expression, i) => `(${expression}) AS argus_input_${i}`),
    ];
    const analysis = await owner.analyze(`SELECT ${list.join(', ')} ${statement.print(from, splices)}`);
    if (analysis.opaque === 'a system column' || analysis.opaque?.endsWith('no table can store'))
      throw new BadCall(`a stream cannot have ${analysis.opaque}`);
    return new Probe(analysis, await owner.typesOf(analysis.definition, analysis.columns.length), expressions);
  }

  #column(name: string): Value {
    return { sql: `_q.${identifier(name)}`, type: this.types[this.analysis.columns.indexOf(name)] };
  }

  valueOf(expression: string): Value {
    return this.#column(`argus_input_${this.expressions.indexOf(expression)}`);
  }

  /** The output in order: a plain column, or the number of an item that has calls. */
  layout(): ({ name: string; value: Value } | number)[] {
    const { columns } = this.analysis;
    return columns
      .slice(0, columns.length - this.expressions.length)
      .map((name) =>
        /^argus_item_\d+$/.test(name) ? Number(name.slice('argus_item_'.length)) : { name, value: this.#column(name) },
      );
  }
}
