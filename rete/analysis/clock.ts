import type { Node } from '@pgsql/types';
import { Unsupported } from '../core/errors.js';
import { call, cast, CLOCK, type Expr, sql } from '../expr/expr.js';
import { print } from '../expr/print.js';
import { deparse, findNodes, mapNodes, namesOf, parseSelect, targetsOf } from './syntax.js';

const NOW = ['now', 'transaction_timestamp', 'statement_timestamp'];
const TYPES: Readonly<Partial<Record<string, string>>> = {
  CURRENT_DATE: 'date',
  CURRENT_TIME: 'timetz',
  CURRENT_TIMESTAMP: 'timestamptz',
  LOCALTIME: 'time',
  LOCALTIMESTAMP: 'timestamp',
};

/** Spells `now()` and its kin as functions of the one clock. */
export function clockOf(node: Node, convert: (node: Node) => Expr): Expr | undefined {
  if ('SQLValueFunction' in node) {
    const { op = '', typmod = 0 } = node.SQLValueFunction;
    const type = TYPES[op.replace(/^SVFOP_|_N$/g, '')];
    if (!type) throw new Unsupported(op.replace('SVFOP_', '').toLowerCase());
    if (op.endsWith('_N')) return cast(CLOCK, `${type}(${typmod})`);
    return type === 'timestamptz' ? CLOCK : cast(CLOCK, type);
  }
  if (!('FuncCall' in node)) return undefined;
  const name = namesOf(node.FuncCall.funcname).join('.').replace('pg_catalog.', '');
  const args = node.FuncCall.args ?? [];
  if (name === 'age' && args.length === 1) return call('fn:age')`age(${cast(CLOCK, 'date')}, ${convert(args[0])})`;
  return NOW.includes(name) ? CLOCK : undefined;
}

/** `current_user` and its kin are nodes of the same kind as `current_date`. */
function isClock(node: Node): boolean {
  return 'SQLValueFunction' in node
    ? /TIME|DATE/.test(node.SQLValueFunction.op ?? '')
    : clockOf(node, () => CLOCK) !== undefined;
}

export function mentionsClock(tree: Node | undefined): boolean {
  return findNodes([tree], isClock).length > 0;
}

/** The tree as it would read with the clock stopped at `clock`, which is SQL for a timestamptz. */
export function stopClock<T>(tree: T, clock: string): T {
  return mapNodes(tree, (node) => {
    const reading = isClock(node)
      ? clockOf(node, (argument) => sql`(${deparse(stopClock([argument], clock)[0])})`)
      : undefined;
    return reading && targetsOf(parseSelect(`SELECT ${print(reading, { column: String, clock })}`))[0].node;
  });
}
