// Finds a surrogate's marks in the text that PostgreSQL made of it.
import type { Node, SelectStmt } from '@pgsql/types';
import { findNodes, namesOf, parseSelect, targetsOf } from '../../rete/analysis/syntax.js';
import { MARK, type Mark } from '../syntax/surrogate.js';

export interface Marked {
  readonly mark: Mark;
  readonly body: Node;
}

const integerOf = (node: Node | undefined): number | undefined =>
  node && 'A_Const' in node && node.A_Const.ival ? (node.A_Const.ival.ival ?? 0) : undefined;

export function markOf(marks: readonly Mark[], node: Node): Marked | undefined {
  if (!('CaseExpr' in node) || integerOf(node.CaseExpr.arg) !== MARK) return undefined;
  const [when] = node.CaseExpr.args ?? [];
  const mark = 'CaseWhen' in when ? marks.at(integerOf(when.CaseWhen.expr) ?? Infinity) : undefined;
  return mark && 'CaseWhen' in when && when.CaseWhen.result ? { mark, body: when.CaseWhen.result } : undefined;
}

/** The outermost marks in a tree. */
export function marksIn(marks: readonly Mark[], tree: unknown): Marked[] {
  return findNodes([tree], (node) => markOf(marks, node) !== undefined).flatMap((node) => markOf(marks, node) ?? []);
}

/** The number of the clause that a subquery stands for. */
export function clauseOf(marks: readonly Mark[], { whereClause: where }: SelectStmt): number | undefined {
  const first = where && 'BoolExpr' in where ? where.BoolExpr.args?.[0] : where;
  const mark = first && markOf(marks, first)?.mark;
  return mark?.kind === 'clause' ? mark.clause : undefined;
}

/** The column that a node names, if it is one of `alias`. */
export function columnOf(alias: string, node: Node): string | undefined {
  const names = 'ColumnRef' in node ? namesOf(node.ColumnRef.fields) : [];
  return names[0] === alias ? (names.at(1) ?? '*') : undefined;
}

export function expressionOf(sql: string): Node {
  return targetsOf(parseSelect(`SELECT ${sql}`))[0].node;
}

export function aliasOf(item: Node): string | undefined {
  const { alias, relname } = Object.values(item)[0] as { alias?: { aliasname?: string }; relname?: string };
  return alias?.aliasname ?? relname;
}
