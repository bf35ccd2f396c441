// The clock, and a subquery such as `(SELECT avg(x) ...)`, are one-row inputs that keep moving. Joining them would
// visit every row at every move. Instead each comparison with one becomes a column that a `crossing` operator
// maintains, which visits only the rows that the move passes over. The column serves under OR, in a FILTER or anywhere
// else. With the rule off, they are joined.
import { split } from '../../common/collections.js';
import { Inseparable, Unsupported } from '../core/errors.js';
import { INSTANTS, NUMBERS, TIMESTAMPTZ } from '../core/types.js';
import { type Comparison, readings } from '../expr/comparison.js';
import { column, columnsOf, type Expr, keyOf, leaves, mentions, rewrite, touches, within } from '../expr/expr.js';
import { isRestless, timesColumns } from '../expr/time.js';
import type { Compilation } from '../plan/compilation.js';
import { calendarError, DAY, difference, total } from '../plan/linear.js';
import {
  type Clock,
  type Crossing,
  type Definition,
  exprsOf,
  isOneRow,
  type Lookup,
  mapExprs,
  outputsOf,
  type Plan,
  select,
  type Select,
  transform,
} from '../plan/plan.js';

const ROUNDING = 0.001;

const isTime = (expr: Expr): boolean => mentions(expr, 'clock') && columnsOf(expr).length === 0;

/** How far a function of the clock can fall back as the clock rises, for those that rise overall. */
function retreatOf(c: Compilation, expr: Expr): number | undefined {
  if (expr.kind !== 'call') return 0;
  const [timed, ...others] = expr.args.filter((arg) => mentions(arg, 'clock'));
  const inner = others.length === 0 ? retreatOf(c, timed) : undefined;
  if (inner === undefined) return undefined;
  const [type, other] = [c.typeOf(timed).name, expr.args.find((arg) => arg !== timed)];
  if (NUMBERS.includes(type)) {
    const factor = other?.kind === 'constant' ? Number(other.value) : NaN;
    const rises =
      expr.op === '+' ||
      (expr.op === '*' && factor > 0) ||
      (timed === expr.args[0] && (expr.op === '-' || (expr.op === '/' && factor > 0)));
    return inner === 0 &&
      (rises || /^cast:(integer|bigint|numeric|double precision)$|^fn:(floor|ceil|round|trunc)$/.test(expr.op))
      ? 0
      : undefined;
  }
  if (!INSTANTS.includes(type)) return undefined;
  if (other && (expr.op === '+' || (expr.op === '-' && timed === expr.args[0]))) {
    return INSTANTS.includes(c.typeOf(expr).name)
      ? inner + (c.typeOf(other).name === 'interval' ? calendarError(c, other, TIMESTAMPTZ) : 0)
      : undefined;
  }
  if (
    expr.op === 'fn:extract:epoch' ||
    (expr.op === 'fn:date_part' && other?.kind === 'constant' && other.value === 'epoch')
  )
    return inner;
  if (expr.op === 'fn:timezone' && other?.kind === 'constant' && /^utc$/i.test(other.value)) return inner;
  return /^cast:(date|timestamp.*)$|^fn:(date|date_trunc|date_bin|timezone)$/.test(expr.op)
    ? inner + 2 * DAY
    : undefined;
}

/** Puts the columns of a clock in place of the largest parts that depend on nothing but the time. */
class Dial {
  readonly #values = new Map<string, Definition>();

  constructor(readonly c: Compilation) {}

  read(expr: Expr): Expr {
    return rewrite(expr, (part) => {
      if (!isTime(part)) return undefined;
      const value = this.#values.get(keyOf(part)) ?? { id: this.c.columnFor(part).id, value: part };
      this.#values.set(keyOf(part), value);
      return column(value.id);
    });
  }

  get plan(): Clock {
    return { op: 'clock', values: [...this.#values.values()] };
  }
}

function toCrossing(
  c: Compilation,
  atom: Expr,
  comparison: Comparison,
  input: Plan,
  scalar: Plan | undefined,
): Crossing | undefined {
  if (c.disabled.has('crossings')) return undefined;
  const moves = (expr: Expr): boolean => (scalar ? touches(expr, outputsOf(scalar)) : mentions(expr, 'clock'));
  const isMixed = (expr: Expr): boolean => moves(expr) && touches(expr, outputsOf(input));
  const sum = difference(c, comparison, (expr) => !scalar && isMixed(expr));
  const isExact = sum?.slack === 0 && !sum.terms.some(({ value }) => isMixed(value));
  // Parameters on the moving side would spoil the index, so profiles that differ in them get a plan each.
  const params = columnsOf(...[comparison.left, comparison.right].filter(moves)).flatMap(
    (id) => c.info(id).param ?? [],
  );
  if (!isExact && params.length > 0) throw new Inseparable(params);
  if (!sum || sum.terms.some(({ value }) => isMixed(value))) return undefined;

  c.note('crossings', `${c.show(atom)} is tested again only where it can change`);
  const [moving, still] = split(sum.terms, ({ value }) => moves(value));
  const by = 1 / moving[0].factor;
  const dial = new Dial(c);
  const [test, bound] = [
    dial.read(atom),
    total(
      moving.map((term) => ({
        ...term,
        coordinate: rewrite(term.coordinate, (part) => (part === term.value ? dial.read(part) : undefined)),
      })),
      by,
    ),
  ];
  return {
    op: 'crossing',
    input,
    mover: scalar ?? dial.plan,
    test: { id: c.columnFor(test).id, value: test },
    position: total(still, -by),
    bound,
    slack: sum.terms.length > 2 || sum.slack > 0 ? sum.slack * Math.abs(by) + ROUNDING : 0,
    maxRetreat: !scalar && moving.length === 1 ? retreatOf(c, moving[0].value) : undefined,
  };
}

/** An input that gains a crossing for each comparison between its rows and a mover. */
class Crossed {
  readonly #flags = new Map<string, Expr>();

  constructor(
    readonly c: Compilation,
    public plan: Plan,
    readonly scalars: readonly Plan[] = [],
  ) {}

  read(expr: Expr): Expr {
    return rewrite(expr, (part) => {
      if (readings(part).length === 0 || part.kind !== 'call') return undefined;
      const atom = { ...part, args: part.args.map((arg) => this.read(arg)) };
      const known = this.#flags.get(keyOf(atom));
      if (known) return known;
      const others = leaves(atom).filter(
        (leaf) => leaf.kind === 'clock' || (leaf.kind === 'column' && !outputsOf(this.plan).has(leaf.id)),
      );
      const scalar = this.scalars.find((each) =>
        others.every((leaf) => leaf.kind === 'column' && outputsOf(each).has(leaf.id)),
      );
      const fits =
        others.length > 0 &&
        touches(atom, outputsOf(this.plan)) &&
        (scalar ?? others.every(({ kind }) => kind === 'clock'));
      const crossing =
        fits && atom.op !== 'same' ? toCrossing(this.c, atom, readings(atom)[0], this.plan, scalar) : undefined;
      if (!crossing) return atom;
      this.plan = crossing;
      this.#flags.set(keyOf(atom), column(crossing.test.id));
      return column(crossing.test.id);
    });
  }
}

/**
 * What is left of the clock is joined in, which suits values that seldom change: today's date, or whether it is the
 * weekend.
 */
function joinClock(c: Compilation, dial: Dial, input: Plan): Plan {
  const { plan } = dial;
  const restless = plan.values.find(
    ({ value }) => isRestless(value) && !/date_trunc|date_bin/.test(keyOf(value)) && c.typeOf(value).name !== 'boolean',
  );
  if (restless && !c.disabled.has('crossings'))
    throw new Unsupported('now() in a value that changes for every row at every moment, outside the select list');
  return plan.values.length > 0 ? select([input, plan]) : input;
}

function crossSelect(c: Compilation, plan: Select): Plan {
  // A crossing has one mover, so a subquery that meets the clock, as in `now() - (SELECT ...)`, is joined like any
  // table.
  const isMover = (input: Plan): boolean =>
    isOneRow(input) && !plan.where.some((condition) => timesColumns(condition, [outputsOf(input)]));
  const [scalars, inputs] = plan.inputs.length > 1 ? split(plan.inputs, isMover) : [[], plan.inputs];
  const moves = (condition: Expr): boolean =>
    mentions(condition, 'clock') || scalars.some((scalar) => touches(condition, outputsOf(scalar)));
  if (!plan.where.some(moves)) return plan;
  let rest = plan.where;
  // Each condition filters as soon as it can, so that rows which have expired reach nothing further.
  const apply = (input: Plan): Plan => {
    const crossed = new Crossed(c, input, scalars);
    const isDone = (condition: Expr): boolean => !moves(condition) && within(condition, outputsOf(crossed.plan));
    const [ready, waiting] = split(rest, isDone);
    crossed.plan = select([input], ready);
    rest = waiting.flatMap((written) => {
      const condition = crossed.read(written);
      if (!isDone(condition)) return [condition];
      crossed.plan = select([crossed.plan], [condition]);
      return [];
    });
    return crossed.plan;
  };
  const joined = apply(select(inputs.map(apply)));
  const dial = new Dial(c);
  const where = rest.map((condition) => dial.read(condition));
  return select([joinClock(c, dial, joined), ...scalars], where);
}

function crossUnary<P extends Plan>(c: Compilation, plan: P, input: Plan): { own: P; input: Plan } {
  const [crossed, dial] = [new Crossed(c, input), new Dial(c)];
  const read = (expr: Expr): Expr => dial.read(crossed.read(expr));
  // A FROM item, an aggregate call or a window call is not a value, even if it reads nothing but the clock.
  const own = mapExprs(plan, (expr) =>
    expr.kind === 'call' && (/^(agg|distinct|window)\b/.test(expr.op) || (plan.op === 'expand' && expr === plan.from))
      ? { ...expr, args: expr.args.map(read) }
      : read(expr),
  ) as P;
  return { own, input: joinClock(c, dial, crossed.plan) };
}

function crossLookup(c: Compilation, plan: Lookup): Plan {
  const right = new Crossed(c, plan.right);
  const crossed = mapExprs(plan, (expr) => right.read(expr)) as Lookup;
  // Parameters come in on the left, and would keep a comparison on the right from being a crossing.
  const params = columnsOf(
    ...exprsOf(crossed).filter((expr) => mentions(expr, 'clock') && touches(expr, outputsOf(right.plan))),
  ).flatMap((id) => c.info(id).param ?? []);
  if (params.length > 0) throw new Inseparable(params);
  const { own, input: left } = crossUnary(c, crossed, plan.left);
  const [local, on] = split(
    own.on,
    (condition) => columnsOf(condition).length > 0 && within(condition, outputsOf(right.plan)),
  );
  return { ...own, left, right: select([right.plan], local), on };
}

export function addCrossings(c: Compilation, root: Plan): Plan {
  return transform(root, (plan) => {
    if (plan.op === 'select') return crossSelect(c, plan);
    if (plan.op === 'source' || plan.op === 'clock' || !exprsOf(plan).some((expr) => mentions(expr, 'clock')))
      return plan;
    if (plan.op === 'lookup') return crossLookup(c, plan);
    if (plan.op === 'union') {
      return {
        ...plan,
        branches: plan.branches.map((branch) => {
          const { own, input } = crossUnary(c, { ...plan, branches: [branch] }, branch.input);
          return { input, values: own.branches[0].values };
        }),
      };
    }
    const { own, input } = crossUnary(c, plan, plan.input);
    return { ...own, input };
  });
}
