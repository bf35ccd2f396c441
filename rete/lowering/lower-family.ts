// Lowers the operators that only a family's plan has.
import { binary, column, type Expr, keyOf, NULL, uniqueExprs } from '../expr/expr.js';
import { roughHashOf } from '../expr/index-keys.js';
import { chooseAccess } from '../network/access.js';
import { type Expiry, type Gate, type Match, type Plan, primaryKeyOf, type Source } from '../plan/plan.js';
import { type Builder, demand, type Lowered, placer, positionIn } from './builder.js';
import { lowerSource } from './lower-select.js';

/** The node has the same columns whatever is wanted, so that its filters are tested once. */
export function lowerMatch(b: Builder, plan: Match): Lowered {
  const input =
    plan.input.op === 'source'
      ? lowerSource(b, plan.input)
      : b.lower(plan.input, [...new Set([...plan.keeps, ...plan.reads])].map(column));
  const keeps = plan.keeps.map((id) => positionIn(input, column(id)));
  const lowered = b.add(
    { op: 'match', name: plan.name, keeps, until: plan.until && placer([input])(plan.until) },
    [input],
    [...plan.keeps, ...plan.columns].map(column),
    Math.max(1, input.node.rows * plan.fanOut),
  );
  b.matches.set(plan.name, { node: lowered.node.id, input });
  return lowered;
}

export function lowerExpiry(b: Builder, plan: Expiry, wanted: readonly Expr[]): Lowered {
  const input = b.lower(plan.input, uniqueExprs([...wanted, plan.at]));
  return b.add({ op: 'expiry', at: positionIn(input, plan.at) }, [input], input.holds, input.node.rows);
}

/** The table of which a plan gives some of the rows. */
function tableUnder(plan: Plan): Source | undefined {
  if (plan.op === 'source') return plan;
  const inputs =
    plan.op === 'crossing' || plan.op === 'expiry' ? [plan.input] : plan.op === 'select' ? plan.inputs : [];
  return inputs.length === 1 ? tableUnder(inputs[0]) : undefined;
}

/**
 * Joins the keys that a gate lets through to their rows, which are read from the table through its primary key.
 * A new row's key cannot have been let through before, so a step that removes no row need not look for it.
 */
function recallRows(b: Builder, source: Source, gate: Lowered, wanted: readonly Expr[]): Lowered {
  const key = primaryKeyOf(source).map(column);
  const whole = lowerSource(b, source);
  const read = b.outputs([...key, ...wanted], placer([whole]));
  const body = { where: [], outputs: read.outputs, paths: [{ start: 0, probes: [] }], isReadInPlace: true };
  const table = b.add({ op: 'select', ...body }, [whole], read.holds, whole.node.rows);

  const copies = key.map((each) => b.c.columnFor(each));
  const copyOf = (held: Expr): Expr => copies[key.findIndex((each) => keyOf(each) === keyOf(held))] ?? NULL;
  const sides = [table, { node: gate.node, holds: gate.holds.map(copyOf) }];
  const where = key.map((each, i) => binary('=', each, copies[i]));
  const [own, passed] = [key, copies].map((columns) => new Set(columns.map(({ id }) => id)));
  const paths = [
    { start: 1, probes: [b.probe(sides, 0, chooseAccess(b.c, where, own, passed), undefined)] },
    {
      start: 0,
      needsRemovals: true,
      probes: [b.probe(sides, 1, chooseAccess(b.c, where, passed, own), 'changes to these rows are passed on')],
    },
  ];
  const place = placer(sides);
  const { holds, outputs } = b.outputs(wanted, place);
  return b.add({ op: 'select', where: where.map(place), outputs, paths }, sides, holds, gate.node.rows);
}

/** Most groups never open. So where a row can be found again by its key, the gate stores little else of it. */
export function lowerGate(b: Builder, plan: Gate, wanted: readonly Expr[]): Lowered {
  const source = tableUnder(plan.input);
  const key = source ? primaryKeyOf(source).map(column) : [];
  const isPlain = (each: Expr): boolean => b.c.typeOf(each).origin === 'built-in' && b.c.typeOf(each).hashable;
  const canRecall =
    source &&
    !source.table.hasChildren &&
    key.length > 0 &&
    key.every(isPlain) &&
    !b.c.disabled.has('conditional-materialization');
  const keys = plan.keys.map((each) => b.c.typed(each));
  const kept = demand(plan.input, [...key, plan.test, ...(canRecall ? [] : wanted)]);
  const hash = roughHashOf(keys);
  // The hash is needed several times for each row, so it is a column.
  const input = b.lower(plan.input, uniqueExprs([...kept, hash]));
  const memory = b.memory(input, { keys, hash }, 'a group is let through once it is large enough');
  const body = { hash: memory.hash, enough: plan.enough, test: placer([input])(plan.test), memory };
  const gate = b.add({ op: 'gate', ...body }, [input], input.holds, input.node.rows);
  if (!canRecall) return gate;
  b.c.note(
    'conditional-materialization',
    `the rows of open groups are read from ${source.table.name}, by its primary key`,
  );
  return recallRows(b, source, gate, wanted);
}
