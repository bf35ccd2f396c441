import { randomBytes } from 'node:crypto';
import type { Node, SelectStmt, TypeName } from '@pgsql/types';
import { parseSync } from 'libpg-query';
import { Deparser } from 'pgsql-deparser';
import { remember } from '../../common/collections.js';
import type { Call, Expr } from '../expr/expr.js';

export { loadModule as loadParser } from 'libpg-query';

export function parseSelect(text: string): SelectStmt {
  return selectOf((parseSync(text) as { stmts?: { stmt?: Node }[] }).stmts?.[0]?.stmt);
}

export function selectOf(node: Node | undefined): SelectStmt {
  if (!node || !('SelectStmt' in node)) throw new Error('expected a SELECT');
  return node.SelectStmt;
}

/** The operands that the deparser prints without brackets, however loosely they bind. */
function bareOperands(node: Node): (Node | undefined)[] {
  if ('BooleanTest' in node) return [node.BooleanTest.arg];
  if ('NullTest' in node) return [node.NullTest.arg];
  if ('CollateClause' in node) return [node.CollateClause.arg];
  if ('SubLink' in node) return [node.SubLink.testexpr];
  if ('A_Expr' in node)
    return node.A_Expr.lexpr
      ? /_(ANY|ALL)$/.test(node.A_Expr.kind ?? '')
        ? [node.A_Expr.lexpr]
        : []
      : [node.A_Expr.rexpr];
  return isAtTimeZone(node) && 'FuncCall' in node ? (node.FuncCall.args ?? []) : [];
}

function isAtTimeZone(node: Node): boolean {
  return 'FuncCall' in node && namesOf(node.FuncCall.funcname).join('.') === 'pg_catalog.timezone';
}

class Printer extends Deparser {
  readonly #bracketed = new WeakSet<Node>();

  override visit(node: Node, context?: Parameters<Deparser['visit']>[1]): string {
    for (const operand of bareOperands(node)) {
      if (operand && ('BoolExpr' in operand || 'A_Expr' in operand || bareOperands(operand).some(Boolean)))
        this.#bracketed.add(operand);
    }
    const text = super.visit(node, context);
    return this.#bracketed.has(node) ? `(${text})` : text;
  }

  /** Without its quotes, `"bit"` would mean `bit(1)` and cut values short. */
  override TypeName(type: TypeName, context: Parameters<Deparser['TypeName']>[1]): string {
    const text = super.TypeName(type, context);
    return type.typmods ? text : text.replace(/^bit(?=$|\[)/, '"bit"');
  }
}

export function deparse(node: Node): string {
  return new Printer(node, { pretty: false }).deparseQuery();
}

/** The parts of a dotted name. `*` stands for a star. */
export function namesOf(nodes: readonly Node[] | undefined): string[] {
  return (nodes ?? []).map((node) => ('String' in node ? (node.String.sval ?? '') : '*'));
}

export function itemsOf(node: Node): Node[] {
  return 'List' in node ? (node.List.items ?? []) : [];
}

export function targetsOf(statement: SelectStmt): { name?: string; node: Node }[] {
  return (statement.targetList ?? []).flatMap((target) =>
    'ResTarget' in target && target.ResTarget.val ? [{ name: target.ResTarget.name, node: target.ResTarget.val }] : [],
  );
}

function isNode(value: object): value is Node {
  for (const tag in value) return tag[0] >= 'A' && tag[0] <= 'Z';
  return false;
}

/** Copies a parse tree, replacing each outermost node below `tree` for which `replace` has an answer. */
export function mapNodes<T>(tree: T, replace: (node: Node) => Node | undefined): T {
  if (typeof tree !== 'object' || tree === null) return tree;
  const copy = (child: unknown): unknown =>
    (typeof child === 'object' && child !== null && isNode(child) && replace(child)) || mapNodes(child, replace);
  return (
    Array.isArray(tree)
      ? tree.map(copy)
      : Object.fromEntries(Object.entries(tree).map(([name, child]) => [name, copy(child)]))
  ) as T;
}

/** The outermost nodes below `tree` that pass `test`, not looking inside those that pass `skip`. */
export function findNodes(
  tree: unknown,
  test: (node: Node) => boolean,
  skip: (node: Node) => boolean = () => false,
): Node[] {
  const found: Node[] = [];
  const visit = (parent: object): void => {
    for (const child of Object.values(parent) as unknown[]) {
      if (typeof child !== 'object' || child === null) continue;
      if (isNode(child) && test(child)) found.push(child);
      else if (!isNode(child) || !skip(child)) visit(child);
    }
  };
  visit(tree ?? []);
  return found;
}

const keys = new WeakMap<Node, string>();

/** Equal for nodes that were written alike. */
export function syntaxKey(node: Node): string {
  return remember(keys, node, () =>
    JSON.stringify(node, (name, value: unknown) => (/^location$|list_(start|end)$/.test(name) ? undefined : value)),
  );
}

// Random, so that no identifier or string in a user's query can pass for a hole.
const HOLE = `hole${randomBytes(8).toString('hex')}_`;

/** Turns a parse tree into a call: the nodes that `argument` converts become its arguments, and the rest is printed. */
export function toCall(
  op: string,
  node: Node,
  argument: (child: Node) => Expr | undefined,
  wrap: (text: string) => string = (text) => `(${text})`,
): Call {
  const args: Expr[] = [];
  const holed = mapNodes(node, (child) => {
    const arg = argument(child);
    return arg && { ColumnRef: { fields: [{ String: { sval: `${HOLE}${args.push(arg) - 1}` } }] } };
  });
  const parts = wrap(deparse(holed)).split(new RegExp(`${HOLE}(\\d+)`));
  return { kind: 'call', op, form: parts.map((part, i) => (i % 2 === 0 ? part : Number(part))), args };
}
