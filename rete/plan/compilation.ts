import { remember, uniqueBy } from '../../common/collections.js';
import { literal } from '../../common/text.js';
import { Unsupported } from '../core/errors.js';
import type { Described, Facts } from '../core/facts.js';
import type { RuleName } from '../core/rules.js';
import { builtIn, equalMeansIdentical, type Type } from '../core/types.js';
import { isComparison } from '../expr/comparison.js';
import {
  cast,
  type Column,
  column,
  columnsOf,
  constant,
  type Expr,
  keyOf,
  leaves,
  mentions,
  type Param,
  sql,
} from '../expr/expr.js';
import type { Typed } from '../expr/index-keys.js';
import { print, readable } from '../expr/print.js';

export interface ColumnInfo {
  readonly name: string;
  /** Either its type, or an expression that has its type and is described only if the column turns out to be used. */
  readonly like: Type | Expr;
  readonly notNull?: boolean;
  /** The estimated number of distinct values. */
  readonly distinct?: number;
  /** The parameter whose values it holds. */
  readonly param?: number;
}

/** What a rule did, for `argus explain`. */
export interface Note {
  readonly rule: RuleName;
  readonly text: string;
}

const MAX_COLUMNS = 50_000;
const MAX_EFFORT = 20_000;
const MAX_NAME = 120;
const BOOLEAN_OPS = ['and', 'or', 'not', 'test'];

/** What the stages share while they compile one group of profiles. */
export class Compilation {
  readonly notes: Note[] = [];
  joinsConstants = false;
  readonly #columns: ColumnInfo[] = [];
  readonly #timed = new Set<number>();
  readonly #results = new WeakMap<object, Map<string, unknown>>();
  #effort = 0;
  readonly #types = new Map<string, Type>();
  readonly #vectors: (readonly string[])[];

  /** `vectors[i][m]` is the value of parameter `i` in member `m`. */
  constructor(
    readonly facts: Facts,
    vectors: readonly (readonly string[])[],
    readonly members: number,
    readonly disabled: ReadonlySet<RuleName>,
  ) {
    this.#vectors = [...vectors];
  }

  note(rule: RuleName, text: string): void {
    if (!this.notes.some((note) => note.text === text)) this.notes.push({ rule, text });
  }

  /**
   * A stage's result for a part of the plan, worked out once. A part can occur many times (under each grouping set,
   * on both sides of a full join), and nesting multiplies that.
   * The engine does nothing else meanwhile, so there is a limit.
   */
  once<T>(stage: string, part: object, exprs: readonly Expr[], work: () => T): T {
    return remember(
      remember(this.#results, part, () => new Map<string, unknown>()),
      [stage, ...exprs.map(keyOf)].join('\n'),
      () => {
        if (++this.#effort > MAX_EFFORT)
          throw new Unsupported('a plan that is too large once its views and subqueries are expanded');
        return work();
      },
    ) as T;
  }

  newColumn(info: ColumnInfo): Column {
    if (this.#columns.length >= MAX_COLUMNS) throw new Unsupported(`a plan of more than ${MAX_COLUMNS} columns`);
    if ('kind' in info.like && this.isTimed(info.like)) this.#timed.add(this.#columns.length);
    return column(this.#columns.push(info) - 1);
  }

  /** A new column that will hold an expression's value. */
  columnFor(value: Expr, canBeNull = false): Column {
    const copied = value.kind === 'column' ? this.info(value.id) : {};
    return this.newColumn({
      ...copied,
      name: this.show(value).slice(0, MAX_NAME),
      like: value,
      notNull: !canBeNull && this.isNotNull(value),
    });
  }

  info(id: number): ColumnInfo {
    return this.#columns[id];
  }

  show(expr: Expr): string {
    return readable(expr, (id) => this.info(id).name);
  }

  isNotNull(expr: Expr): boolean {
    return expr.kind === 'column'
      ? this.info(expr.id).notNull === true
      : expr.kind === 'constant' || expr.kind === 'param';
  }

  /** Whether the clock goes into the value, here or in the columns that it reads. */
  isTimed(expr: Expr): boolean {
    return mentions(expr, 'clock') || columnsOf(expr).some((id) => this.#timed.has(id));
  }

  typeOf(expr: Expr): Type {
    return remember(this.#types, keyOf(expr), () => {
      if (expr.kind === 'call' && (isComparison(expr.op) || BOOLEAN_OPS.includes(expr.op))) return builtIn('boolean');
      if (expr.kind !== 'column') return this.describe(expr, (text, from) => `SELECT ${text} FROM ${from}`)[0].type;
      const { like } = this.info(expr.id);
      return 'kind' in like ? this.typeOf(like) : like;
    });
  }

  typed(value: Expr): Typed {
    return { value, type: this.typeOf(value) };
  }

  /**
   * Has PostgreSQL describe a SELECT built around an expression, with typed NULLs standing in for its columns and
   * literals.
   */
  describe(expr: Expr, select: (text: string, from: string) => string): readonly Described[] {
    const ids = columnsOf(expr);
    const standIns = ids.map((id, i) => {
      const { name, fixedScale, collation, origin } = this.typeOf(column(id));
      if (origin === 'pseudo') throw new Unsupported(`a column of type ${name} between query levels`);
      return `CAST(NULL AS ${name}${fixedScale ? '(9, 2)' : ''})${collation ? ` COLLATE ${collation}` : ''} AS c${i}`;
    });
    // A bare NULL would be passed to functions while the query is planned, and some refuse it.
    const anyOf = ({ type }: { type: string }): string => `CAST((SELECT CAST(NULL AS ${type})) AS ${type})`;
    const text = print(expr, { column: (id) => `_0.c${ids.indexOf(id)}`, param: anyOf, constant: anyOf });
    return this.facts.describe(select(text, `(SELECT ${standIns.join(', ')} OFFSET 0) AS _0`));
  }

  /** A form of a value that is equal only to identical values, whatever its type, and the way back from it. */
  image(value: Expr): { readonly image: Expr; restore(held: Expr): Expr } {
    const type = this.typeOf(value);
    if (equalMeansIdentical(type)) return { image: value, restore: (held) => held };
    if (type.origin === 'pseudo') throw new Unsupported(`correlation or dependent grouping on ${this.show(value)}`);
    const text = type.name === 'bpchar' ? sql`textin(bpcharout(${value}))` : cast(value, 'text');
    const collate = (expr: Expr, collation?: string): Expr =>
      type.collation && collation ? sql`(${expr} COLLATE ${collation})` : expr;
    return { image: collate(text, '"default"'), restore: (held) => collate(cast(held, type.name), type.collation) };
  }

  /** The value of a literal in each member. */
  valuesOf(expr: Expr): readonly string[] | undefined {
    if (expr.kind === 'param') return this.#vectors[expr.index];
    return expr.kind === 'constant' ? new Array<string>(this.members).fill(expr.value) : undefined;
  }

  /** A literal that has these values in the members. */
  literalOf(values: readonly string[], type: string): Expr {
    if (values.every((value) => value === values[0])) return constant(values[0], type);
    const known = this.#vectors.findIndex((vector) => vector.every((value, member) => value === values[member]));
    return { kind: 'param', index: known >= 0 ? known : this.#vectors.push(values) - 1, type };
  }

  /** The distinct combinations of some parameters' values, as a VALUES list of text. */
  combinations(params: readonly Param[]): string {
    const rows = Array.from({ length: this.members }, (_, member) =>
      params.map(({ index }) => literal(this.#vectors[index][member])).join(', '),
    );
    return `VALUES ${uniqueBy(rows, (row) => row)
      .sort()
      .map((row) => `(${row})`)
      .join(', ')}`;
  }

  /** Has PostgreSQL evaluate an expression without columns over all the members. It may hold aggregates. */
  overMembers(expr: Expr, type: Type = builtIn('text')): Expr | undefined {
    const params = leaves(expr).filter((leaf) => leaf.kind === 'param');
    const text = print(expr, {
      column: String,
      param: (param) => `CAST(column${params.findIndex(({ index }) => index === param.index) + 1} AS ${param.type})`,
    });
    const value = this.facts.value(
      `SELECT ${text}${params.length > 0 ? ` FROM (${this.combinations(params)}) AS _m` : ''}`,
    );
    return value === undefined ? undefined : constant(value, type.name);
  }
}
