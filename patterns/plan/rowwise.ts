// Whether each row of a SELECT comes from one row of each item of its FROM.
import type { Node, SelectStmt } from '@pgsql/types';
import { mentionsClock } from '../../rete/analysis/clock.js';
import { functionKind } from '../../rete/analysis/expression.js';
import { isSubquery } from '../../rete/analysis/scope.js';
import { findNodes } from '../../rete/analysis/syntax.js';
import type { Facts } from '../../rete/core/facts.js';

function calls(facts: Facts, { targetList, sortClause }: SelectStmt, kind: string): boolean {
  return findNodes([targetList, sortClause], (node) => functionKind({ facts }, node) === kind, isSubquery).length > 0;
}

/** What merges its rows, so that they are no longer those of its inputs. */
export function mergingConstruct(facts: Facts, statement: SelectStmt): string | undefined {
  if (statement.larg) return 'a set operation';
  if (statement.groupClause ?? statement.havingClause ?? calls(facts, statement, 'aggregate')) return 'grouping';
  return statement.distinctClause ? 'DISTINCT' : statement.valuesLists ? 'VALUES' : undefined;
}

/** What makes a row depend on anything but the rows that it comes from. */
export function widerConstruct(facts: Facts, statement: SelectStmt): string | undefined {
  const own = (test: (node: Node) => boolean): boolean =>
    findNodes(statement, test, (node) => 'RangeSubselect' in node).length > 0;
  if (statement.limitCount ?? statement.limitOffset) return 'LIMIT';
  if (statement.withClause) return 'a recursive WITH';
  if (calls(facts, statement, 'window')) return 'a window function';
  if (calls(facts, statement, 'set')) return 'a set-returning function';
  if (own((node) => 'SubLink' in node)) return 'a subquery in an expression';
  return (
    mergingConstruct(facts, statement) ??
    (mentionsClock({ SelectStmt: { ...statement, fromClause: undefined } }) ? 'the clock' : undefined)
  );
}
