// From PostgreSQL's resolved expressions to a rule's. What has no native form goes to PostgreSQL whole, down to its
// references, so that CASE and the like still guard their branches.
import type { A_Expr, Node } from '@pgsql/types';
import { identifier } from '../../common/text.js';
import { deparse, findNodes, mapNodes, namesOf, syntaxKey } from '../../rete/analysis/syntax.js';
import { familyOf, type SqlType } from '../../values/value.js';
import { PatternError } from '../core/errors.js';
import { constant, type Expr, field, native, newest } from '../core/rule.js';
import type { Mark } from '../syntax/surrogate.js';
import { aggregateOf, saturated } from './aggregates.js';
import { columnOf, expressionOf, type Marked, markOf } from './marks.js';
import { BOOLEAN, nativeCast, nativeOperator, operation, type Typed } from './operators.js';
import type { Typing } from './typing.js';

/** Where the row is whose column, or classifier, is read. */
export type Locator = (value: Expr) => Expr;

export const HERE: Locator = (value) => value;
export const LATEST: Locator = (value) => ({ op: 'pick', path: [newest(null)], value, final: false });

const LONGEST_NATIVE_LIST = 32;

export class Expressions {
  /** The columns that have been read. */
  readonly columns = new Map<string, SqlType>();
  isCondition = false;

  constructor(
    readonly marks: readonly Mark[],
    readonly alias: string,
    readonly typing: Typing,
  ) {}

  #isReference = (node: Node): boolean =>
    markOf(this.marks, node) !== undefined || columnOf(this.alias, node) !== undefined;

  typed(node: Node, locate: Locator): Typed {
    return { expr: this.convert(node, locate), type: this.typing.typeOf(node) };
  }

  convert(node: Node, locate: Locator): Expr {
    const [marked, column] = [markOf(this.marks, node), columnOf(this.alias, node)];
    if (marked) return this.#marked(marked, node, locate);
    if (column === '*') throw new PatternError('a pattern cannot read a whole row; name its columns');
    if (column !== undefined) {
      this.columns.set(column, this.typing.typeOf(node));
      return locate(field(column));
    }
    if (
      findNodes(
        [node],
        (each) => 'FuncCall' in each && !!each.FuncCall.over,
        (each) => 'SelectStmt' in each,
      ).length > 0
    ) {
      throw new PatternError(
        'a window function cannot be used inside a pattern; compute it in a subquery that the pattern reads',
      );
    }
    if ('A_Const' in node && node.A_Const.boolval) return constant(node.A_Const.boolval.boolval ?? false);
    if ('A_Const' in node && node.A_Const.ival) return constant(node.A_Const.ival.ival ?? 0);
    if (findNodes([node], this.#isReference).length === 0) return constant(this.typing.valueOf(node));
    return this.#native(node, locate) ?? this.#formula(node, locate);
  }

  #template(node: Node, alias: string, locate: Locator): { node: Node; operands: Typed[] } {
    const references: Node[] = [];
    const [replaced] = mapNodes([node], (each) => {
      if (!this.#isReference(each)) return undefined;
      const known = references.findIndex((other) => syntaxKey(other) === syntaxKey(each));
      return expressionOf(`${identifier(alias)}.v${known < 0 ? references.push(each) - 1 : known}`);
    });
    return { node: replaced, operands: references.map((reference) => this.typed(reference, locate)) };
  }

  #formula(node: Node, locate: Locator): Expr {
    const { node: replaced, operands } = this.#template(node, '_a', locate);
    return operation(undefined, `(${deparse(replaced)})`, operands, this.typing.typeOf(node));
  }

  #marked({ mark, body }: Marked, node: Node, locate: Locator): Expr {
    switch (mark.kind) {
      case 'number':
        return { op: 'number' };
      case 'classifier':
        return locate({ op: 'classifier', offset: 0 });
      case 'start':
        return { op: 'start', value: this.convert(body, HERE) };
      case 'aggregate':
        return aggregateOf(
          mark,
          body,
          { typed: (term) => this.typed(term, HERE), template: (term, alias) => this.#template(term, alias, HERE) },
          this.typing.typeOf(node),
        );
      case 'pick': {
        const at: Locator = (value) => this.#pick(mark, value);
        const value = this.convert(body, at);
        return value.op === 'pick' && mark.reach === mark.offset
          ? value
          : {
              op: 'guard',
              args: [{ op: 'pick', path: mark.path, value: field(null, mark.reach), final: mark.final }, value],
            };
      }
      default:
        return this.convert(body, locate);
    }
  }

  /** While matching, an earlier row's variable is known only as that of one of the match's last rows. */
  #pick({ path, offset, final }: Extract<Mark, { kind: 'pick' }>, value: Expr): Expr {
    if (value.op !== 'classifier' || offset === 0 || !this.isCondition)
      return { op: 'pick', path, value: 'offset' in value ? { ...value, offset } : value, final };
    const [step] = path;
    const shifted = step.offset + (step.from === 'first' ? offset : -offset);
    if (step.names !== null)
      throw new PatternError(
        'in DEFINE, PREV and NEXT of CLASSIFIER cannot start from a variable; use PREV(CLASSIFIER(), n)',
      );
    return shifted < 0 ? constant(null) : { op: 'pick', path: [{ ...step, offset: shifted }], value, final };
  }

  #binary(operator: string, left: Node, right: Node, result: SqlType, locate: Locator): Expr | undefined {
    const name = nativeOperator(operator, this.typing.typeOf(left), this.typing.typeOf(right), result);
    const operands = [left, right].map((operand) => this.typed(operand, locate));
    const bounded = operands.map(({ expr, type }, i) => ({
      type,
      expr: result.name === BOOLEAN.name ? saturated(expr, operands[1 - i].expr) : expr,
    }));
    return name ? operation(name, `(_a.v0 ${operator} _a.v1)`, bounded, result) : undefined;
  }

  #operator({ kind, name, lexpr: left, rexpr: right }: A_Expr, result: SqlType, locate: Locator): Expr | undefined {
    const operator = namesOf(name).join('.');
    if (!left || !right) return undefined;
    if (kind === 'AEXPR_OP')
      return 'RowExpr' in left || 'SubLink' in right ? undefined : this.#binary(operator, left, right, result, locate);
    const items =
      (kind === 'AEXPR_OP_ANY' || kind === 'AEXPR_OP_ALL') && 'A_ArrayExpr' in right
        ? (right.A_ArrayExpr.elements ?? [])
        : [];
    if (items.length === 0 || items.length > LONGEST_NATIVE_LIST) return undefined;
    const args = items.map((item) => this.#binary(operator, left, item, BOOLEAN, locate));
    return args.every((arg) => arg !== undefined) ? { op: kind === 'AEXPR_OP_ANY' ? 'or' : 'and', args } : undefined;
  }

  #native(node: Node, locate: Locator): Expr | undefined {
    if ('BoolExpr' in node) {
      const args = (node.BoolExpr.args ?? []).map((arg) => this.convert(arg, locate));
      return node.BoolExpr.boolop === 'NOT_EXPR'
        ? native('not', ...args)
        : { op: node.BoolExpr.boolop === 'AND_EXPR' ? 'and' : 'or', args };
    }
    const result = this.typing.typeOf(node);
    if ('A_Expr' in node) return this.#operator(node.A_Expr, result, locate);
    const isAbs = 'FuncCall' in node && namesOf(node.FuncCall.funcname).join('.') === 'abs';
    const argument =
      'NullTest' in node
        ? node.NullTest.arg
        : 'TypeCast' in node && !node.TypeCast.typeName?.typmods
          ? node.TypeCast.arg
          : isAbs
            ? node.FuncCall.args?.[0]
            : undefined;
    const operand = argument && this.typed(argument, locate);
    if (!operand || familyOf(operand.type) === 'other') return undefined;
    if ('NullTest' in node)
      return node.NullTest.nulltesttype === 'IS_NULL'
        ? native('is null', operand.expr)
        : native('not', native('is null', operand.expr));
    // A cast to a domain must check its constraints. Every type that is not built in has its schema.
    const isDomain =
      'TypeCast' in node && (namesOf(node.TypeCast.typeName?.names).at(-2) ?? 'pg_catalog') !== 'pg_catalog';
    const name = isAbs ? 'abs' : isDomain ? undefined : nativeCast(operand.type, result);
    return name === 'same'
      ? operand.expr
      : name
        ? operation(name, isAbs ? 'abs(_a.v0)' : `CAST(_a.v0 AS ${result.name})`, [operand], result)
        : undefined;
  }
}
