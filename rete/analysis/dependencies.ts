// Which columns of a plan fix which others, through keys and equalities.
import { INTEGERS, TEXTS } from '../core/types.js';
import { isEquality, readings } from '../expr/comparison.js';
import { column, columnsOf, type Expr, isCall } from '../expr/expr.js';
import type { Compilation } from '../plan/compilation.js';
import {
  type Aggregate,
  type Definition,
  idsOf,
  isOneRow,
  type Lookup,
  outputsOf,
  type Plan,
  type Source,
  type Union,
} from '../plan/plan.js';

/** Each row of a plan is made of one row from each of its parts. */
export interface Part {
  /** Stands for the part's row as if it were a column, and so is negative. */
  readonly row: number;
  /** Its GROUP BY values, if they reach the top of the plan even when they are not selected. */
  readonly groups?: readonly number[];
}

interface Rule {
  readonly from: readonly number[];
  readonly to: readonly number[];
}

export class Dependencies {
  readonly parts: readonly Part[];
  readonly #equalities: Rule[] = [];
  readonly #keys: Rule[] = [];
  /** Unique keys that may hold NULLs, which tell rows apart only where an `=` has ruled those out. */
  readonly #nullableKeys: Rule[] = [];
  readonly #equated = new Set<number>();
  readonly #primary: number[] = [];
  #rows = 0;

  constructor(
    readonly c: Compilation,
    plan: Plan,
  ) {
    this.parts = this.#dissect(plan);
    this.#keys.push(
      ...this.#nullableKeys.filter(({ from }) => from.every((id) => this.#equated.has(id) || c.isNotNull(column(id)))),
    );
  }

  /** Everything that the given columns fix. */
  fixedBy(start: readonly number[], rules: readonly Rule[] = [...this.#equalities, ...this.#keys]): Set<number> {
    const known = new Set(start);
    for (let size = -1; size !== known.size;) {
      size = known.size;
      for (const { from, to } of rules) if (from.every((id) => known.has(id))) for (const id of to) known.add(id);
    }
    return known;
  }

  /** Whether a column is part of a primary key, or equal to one. */
  isPrimary(id: number): boolean {
    const [pinned, equal] = [[], [id]].map((start) => this.fixedBy(start, this.#equalities));
    return this.#primary.some((each) => each === id || (equal.has(each) && !pinned.has(each)));
  }

  /**
   * The column in an expression that loses none of its differences. PostgreSQL wraps such casts around varchar keys.
   */
  #columnIn(value: Expr): number | undefined {
    if (value.kind !== 'call') return value.kind === 'column' ? value.id : undefined;
    const [inner] = value.args;
    const sources =
      value.op === 'cast:text' ? TEXTS : /^cast:(integer|bigint|numeric)$/.test(value.op) ? INTEGERS : undefined;
    return value.op === 'boxed' || sources?.includes(this.c.typeOf(inner).name) ? this.#columnIn(inner) : undefined;
  }

  #link(from: Expr, to: Expr): void {
    const id = this.#columnIn(to);
    if (id !== undefined) this.#equalities.push({ from: columnsOf(from), to: [id] });
  }

  #define(definitions: readonly Definition[]): void {
    for (const { id, value } of definitions) {
      this.#link(value, column(id));
      this.#link(column(id), value);
    }
  }

  #equate(conditions: readonly Expr[], mayFix: (id: number) => boolean = () => true): void {
    for (const { op, left, right } of conditions.flatMap(readings).filter(isEquality)) {
      const id = this.#columnIn(right);
      if (id === undefined || !mayFix(id)) continue;
      this.#link(left, right);
      if (op === '=') this.#equated.add(id);
    }
  }

  #part(columns: readonly number[], key?: readonly number[]): number {
    const row = --this.#rows;
    this.#keys.push({ from: [row], to: columns }, ...(key ? [{ from: key, to: [row] }] : []));
    return row;
  }

  #source({ table, columns }: Source): Part {
    const idsFor = (names: readonly string[]): number[] =>
      names.map((name) => columns[table.columns.findIndex((each) => each.name === name)]);
    const row = this.#part(columns, table.primaryKey.length > 0 ? idsFor(table.primaryKey) : undefined);
    this.#primary.push(...idsFor(table.primaryKey));
    this.#nullableKeys.push(...table.uniqueKeys.map((names) => ({ from: idsFor(names), to: [row] })));
    return { row };
  }

  /**
   * Parts whose columns are out of reach from above. Their groups can be told apart only by the keys that are selected.
   */
  #beneath(plan: Plan): Part[] {
    return this.#dissect(plan).map(({ row, groups = [] }) => {
      this.#primary.push(...groups);
      return { row };
    });
  }

  #aggregate(plan: Aggregate): Part {
    const key = plan.identity ?? idsOf(plan.keys);
    const row = this.#part(idsOf([...plan.keys, ...plan.calls]), key);
    if (plan.identity || isOneRow(plan)) return { row, groups: key };
    // DISTINCT only drops rows, so what held for its input still does.
    this.#beneath(plan.input);
    this.#define(plan.keys);
    return { row };
  }

  #union({ columns, identity, fullJoin }: Union): Part[] {
    if (!fullJoin) return [{ row: this.#part(columns, identity), groups: identity }];
    this.#define(fullJoin.origins);
    return fullJoin.sides.flatMap((side) => this.#beneath(side));
  }

  #lookup({ left, right, on, values, take }: Lookup): Part[] {
    const parts = this.#dissect(left);
    if (take === 'aggregate' || (take !== 'all' && take.count === 1 && !take.ties)) {
      this.#keys.push({ from: parts.map(({ row }) => row), to: idsOf(values) });
      return parts;
    }
    // A left row decides its match, but a missing match says nothing about the left row.
    this.#equate(on, (id) => outputsOf(right).has(id));
    this.#define(values);
    return [...parts, ...this.#beneath(right)];
  }

  /** Within a partition, a row is fixed by its number, or by being the only one. */
  #numbered(input: Plan, partition: readonly Expr[], numbers: readonly (readonly number[])[]): Part[] {
    const parts = this.#dissect(input);
    this.#keys.push(
      ...numbers.map((number) => ({ from: [...columnsOf(...partition), ...number], to: parts.map(({ row }) => row) })),
    );
    return parts;
  }

  #dissect(plan: Plan): Part[] {
    switch (plan.op) {
      case 'source':
        return [this.#source(plan)];
      case 'aggregate':
        return [this.#aggregate(plan)];
      case 'union':
        return this.#union(plan);
      case 'select':
        this.#equate(plan.where);
        return plan.inputs.flatMap((input) => this.#dissect(input));
      case 'lookup':
        return this.#lookup(plan);
      case 'expand':
        return [...this.#dissect(plan.input), { row: this.#part(plan.columns) }];
      case 'limit':
        return this.#numbered(plan.input, plan.partition, plan.cut.count === 1 && !plan.cut.ties ? [[]] : []);
      case 'window':
        return this.#numbered(
          plan.input,
          plan.partition,
          plan.calls.filter(({ value }) => isCall(value, 'window:row_number')).map(({ id }) => [id]),
        );
      case 'crossing':
      case 'match':
      case 'gate':
      case 'expiry':
        return this.#dissect(plan.input);
      case 'clock':
        return [];
    }
  }
}
