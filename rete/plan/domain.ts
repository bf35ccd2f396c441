// The general way to remove foreign values from a plan: join in their domain (the distinct combinations that occur)
// at the bottom, and carry it upwards as extra grouping keys. The plan is then evaluated once for each combination.
import { remember } from '../../common/collections.js';
import {
  and,
  call,
  type Column,
  column,
  columnsOf,
  type Expr,
  FALSE,
  keyOf,
  nullOf,
  rewrite,
  rewriteColumns,
  same,
  TRUE,
} from '../expr/expr.js';
import type { Compilation } from './compilation.js';
import {
  type Aggregate,
  exprsOf,
  freeLeaves,
  mapDefinitions,
  mapExprs,
  type Plan,
  select,
  type Select,
} from './plan.js';

export interface Bound {
  readonly plan: Plan;
  /** The columns that say which combination a row belongs to. */
  readonly columns: readonly Column[];
}

export interface Domain {
  /** The foreign values, the column that holds each, and how to get it back from there. */
  readonly values: readonly { readonly leaf: Expr; readonly at: number; restore(held: Expr): Expr }[];
  /** A plan of the combinations, with new column ids each time. */
  instance(): Bound;
}

class Binder {
  readonly #bound = new Map<Plan, Bound>();

  constructor(
    readonly c: Compilation,
    readonly domain: Domain,
  ) {}

  #position(leaf: Expr): number {
    return leaf.kind === 'call' ? -1 : this.domain.values.findIndex((value) => keyOf(value.leaf) === keyOf(leaf));
  }

  needs(plan: Plan): boolean {
    return freeLeaves(plan).some((leaf) => this.#position(leaf) >= 0);
  }

  substitute(expr: Expr, columns: readonly Column[]): Expr {
    return rewrite(expr, (part) => {
      const at = this.#position(part);
      return at < 0 ? undefined : this.domain.values[at].restore(columns[this.domain.values[at].at]);
    });
  }

  #own<P extends Plan>(plan: P, columns: readonly Column[]): P {
    return mapExprs(plan, (expr) => this.substitute(expr, columns)) as P;
  }

  #fresh(columns: readonly Column[]): Column[] {
    return columns.map((held) => this.c.columnFor(held));
  }

  #select(plan: Select): Bound {
    const needing = plan.inputs.filter((input) => this.needs(input)).map((input) => this.bind(input));
    const [first, ...others] = needing.length > 0 ? needing : [this.domain.instance()];
    const links = others.flatMap((other) => other.columns.map((held, i) => same(first.columns[i], held)));
    const inputs = [
      ...plan.inputs.filter((input) => !this.needs(input)),
      first.plan,
      ...others.map((other) => other.plan),
    ];
    return { plan: select(inputs, [...links, ...this.#own(plan, first.columns).where]), columns: first.columns };
  }

  /** A total has a row for every combination, so each gets a seed row that no aggregate counts. */
  #seeded(plan: Aggregate, below: Bound): { plan: Aggregate; held: readonly Column[] } {
    const read = columnsOf(...exprsOf(plan))
      .filter((id) => !below.columns.some((held) => held.id === id))
      .map(column);
    const seed = this.domain.instance();
    const [held, real] = [this.#fresh(below.columns), this.c.columnFor(TRUE)];
    const copies = read.map((value) => this.c.columnFor(value, true));
    const input: Plan = {
      op: 'union',
      columns: [...held, real, ...copies].map(({ id }) => id),
      branches: [
        { input: below.plan, values: [...below.columns, TRUE, ...read] },
        {
          input: seed.plan,
          values: [...seed.columns, FALSE, ...read.map((value) => nullOf(this.c.typeOf(value).name))],
        },
      ],
    };
    const [before, after] = [
      [...below.columns, ...read],
      [...held, ...copies],
    ];
    const calls = mapDefinitions(plan.calls, (expr) =>
      rewriteColumns(expr, (id) => after[before.findIndex((old) => old.id === id)]),
    ).map((each) => ({
      ...each,
      filter: each.filter ? call('case')`CASE WHEN ${real} THEN ${each.filter} END` : and([real]),
    }));
    return { plan: { ...plan, input, calls, total: false }, held };
  }

  bind(plan: Plan): Bound {
    if (!this.needs(plan)) {
      const { plan: combinations, columns } = this.domain.instance();
      return { plan: select([plan, combinations]), columns };
    }
    return remember(this.#bound, plan, () => this.#bindInputs(plan));
  }

  #bindInputs(plan: Plan): Bound {
    switch (plan.op) {
      case 'select':
        return this.#select(plan);
      case 'union': {
        const bound = plan.branches.map(({ input }) => this.bind(input));
        const columns = this.#fresh(bound[0].columns);
        const branches = bound.map((below, i) => ({
          input: below.plan,
          values: [...plan.branches[i].values.map((value) => this.substitute(value, below.columns)), ...below.columns],
        }));
        return { plan: { op: 'union', branches, columns: [...plan.columns, ...columns.map(({ id }) => id)] }, columns };
      }
      case 'lookup': {
        const left = this.bind(plan.left);
        const right = this.needs(plan.right) ? this.bind(plan.right) : { plan: plan.right, columns: [] };
        const own = this.#own(plan, left.columns);
        const on = [...right.columns.map((held, i) => same(left.columns[i], held)), ...own.on];
        return { plan: { ...own, left: left.plan, right: right.plan, on }, columns: left.columns };
      }
      case 'aggregate': {
        const below = this.bind(plan.input);
        const own = { ...this.#own(plan, below.columns), input: below.plan };
        const { plan: grouped, held } = plan.total ? this.#seeded(own, below) : { plan: own, held: below.columns };
        const columns = this.#fresh(held);
        return {
          plan: { ...grouped, keys: [...grouped.keys, ...held.map((value, i) => ({ id: columns[i].id, value }))] },
          columns,
        };
      }
      case 'window':
      case 'limit': {
        const { plan: input, columns } = this.bind(plan.input);
        const own = this.#own(plan, columns);
        return { plan: { ...own, input, partition: [...own.partition, ...columns] }, columns };
      }
      case 'expand': {
        const { plan: input, columns } = this.bind(plan.input);
        return { plan: { ...this.#own(plan, columns), input }, columns };
      }
      default:
        throw new Error(`${plan.op} cannot have foreign values`);
    }
  }
}

export function bindDomain(c: Compilation, domain: Domain, plan: Plan): Bound {
  return new Binder(c, domain).bind(plan);
}
