import type { Node } from '@pgsql/types';
import { functionKind } from '../../../rete/analysis/expression.js';
import { isSubquery } from '../../../rete/analysis/scope.js';
import { findNodes } from '../../../rete/analysis/syntax.js';
import type { Facts } from '../../../rete/core/facts.js';

export function target(val: Node, name: string): Node {
  return { ResTarget: { name, val } };
}

export function isAggregate(facts: Facts, node: Node): boolean {
  return functionKind({ facts }, node) === 'aggregate';
}

/** Those of subqueries are left out. */
export function aggregatesIn(facts: Facts, tree: unknown): Node[] {
  return findNodes(tree, (node) => isAggregate(facts, node), isSubquery);
}
