// Each delta starts from the input that changed, and goes on to the input with the fewest expected matches.
// An inner join gives the same rows in any order. With the rule off, the inputs that have a key to search by are taken
// as written.
import { sortBy } from '../../common/collections.js';
import type { Expr } from '../expr/expr.js';
import { type Access, chooseAccess } from '../network/access.js';
import type { Compilation } from '../plan/compilation.js';

export interface JoinInput {
  readonly columns: ReadonlySet<number>;
  readonly rows: number;
  /** Its place in the query. */
  readonly written: number;
}

export interface Hop {
  readonly input: number;
  readonly access: Access;
  /** The expected matches for each row in hand. */
  readonly fanOut: number;
}

const DEFAULT_DISTINCT = 200;

export function distinctValues(c: Compilation, value: Expr): number {
  const inner = value.kind === 'call' && value.op.startsWith('cast:') ? value.args[0] : value;
  return (inner.kind === 'column' ? c.info(inner.id).distinct : undefined) ?? DEFAULT_DISTINCT;
}

function fanOutOf(c: Compilation, rows: number, { keys, band }: Access): number {
  const afterKeys = keys.reduce((left, key) => left / distinctValues(c, key.own), rows);
  return afterKeys / (band?.low && band.high ? 20 : band ? 3 : 1);
}

export function orderJoin(c: Compilation, inputs: readonly JoinInput[], where: readonly Expr[], start: number): Hop[] {
  const inHand = new Set(inputs[start].columns);
  const hops: Hop[] = [];
  while (hops.length < inputs.length - 1) {
    const choices = inputs.flatMap(({ columns, rows }, input) => {
      if (input === start || hops.some((hop) => hop.input === input)) return [];
      const access = chooseAccess(c, where, columns, inHand);
      return [{ input, access, fanOut: fanOutOf(c, rows, access) }];
    });
    // A table that is empty today may be large tomorrow, so an input with no key to search by always comes last.
    const penalty = ({ access }: Hop): number => (access.keys.length > 0 ? 0 : 100);
    const [asWritten] = sortBy(choices, (hop) => inputs[hop.input].written + penalty(hop));
    const [cheapest] = sortBy(choices, (hop) => Math.log1p(hop.fanOut) + penalty(hop));
    const best = c.disabled.has('join-order') ? asWritten : cheapest;
    if (best !== asWritten) c.note('join-order', 'a join searches its inputs by fewest matches, not as written');
    hops.push(best);
    for (const id of inputs[best.input].columns) inHand.add(id);
  }
  return hops;
}
