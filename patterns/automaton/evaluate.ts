// Turns an expression into a function of the frame.
import { required } from '../../common/collections.js';
import { type Native, NATIVES } from '../../values/natives.js';
import { encode, type Value } from '../../values/value.js';
import type { Call, Expr, Fold, Pick, Search } from '../core/rule.js';
import type { Frame } from './frame.js';
import type { Inquiry } from './inquiry.js';

export type Evaluator = (frame: Frame) => Value;

export interface Environment {
  readonly inquiry: Inquiry;
  /** The name of each value of a row. */
  readonly fields: readonly string[];
  lookAhead(search: Search, value: Evaluator): Evaluator;
}

/** The same, at one place in a pattern. */
export interface Scope extends Environment {
  read(reference: Pick | Fold): Evaluator;
}

const MAX_CACHED = 2048;

function fieldIndex({ fields }: Environment, name: string): number {
  return required(fields.includes(name) ? fields.indexOf(name) : undefined, `the field ${name}`);
}

/**
 * For an operation of which only one operand varies.
 * A bound such as `1.1 * A.price` is wanted again at each row, and is slow to work out.
 */
function cached(operation: Native, varying: number): Native {
  const known = new Map<Value, Value | undefined>();
  return (a, b) => {
    const key = varying === 0 ? a : b;
    let result = known.get(key);
    if (result !== undefined) return result;
    if (known.size >= MAX_CACHED) known.clear();
    known.set(key, (result = operation(a, b)));
    return result;
  };
}

function call({ native: name, formula, args }: Call, scope: Scope): Evaluator {
  const { inquiry } = scope;
  const operands = args.map((arg) => evaluator(arg, scope));
  const calculation = formula && inquiry.calculation(formula);
  const ask = (values: Value[], before: number): Value =>
    inquiry.missing === before ? inquiry.ask(required(calculation, `a formula for ${name}`), values) : null;
  if (name === undefined) {
    return (frame) => {
      const before = inquiry.missing;
      return ask(
        operands.map((operand) => operand(frame)),
        before,
      );
    };
  }
  const operation = required(NATIVES.get(name), `the operation ${name}`);
  const fixed = args.findIndex(({ op }) => op === 'constant');
  const compute = /^numeric [-+*/]$/.test(name) && fixed >= 0 ? cached(operation, 1 - fixed) : operation;
  const [left, right = (): Value => null] = operands;
  return (frame) => {
    const before = inquiry.missing;
    const a = left(frame);
    const b = right(frame);
    const result = compute(a, b);
    return result === undefined ? ask([a, b].slice(0, operands.length), before) : result;
  };
}

function connective(operands: readonly Evaluator[], decisive: boolean): Evaluator {
  return (frame) => {
    let result: Value = !decisive;
    for (const operand of operands) {
      const value = operand(frame);
      if (value === decisive) return decisive;
      if (value === null) result = null;
    }
    return result;
  };
}

/** An attribute's value, or all the text in a node. */
function content(environment: Environment): Evaluator {
  const [type, token, value] = ['type', 'token', 'value'].map((name) => fieldIndex(environment, name));
  return (frame) => {
    if (frame.row?.[type] === 'attr') return frame.row[value];
    let [text, depth, at] = ['', 0, frame.at];
    for (let row = frame.row; row; row = frame.rowAt(++at)) {
      if (row[type] === 'text') text += String(row[token]);
      if ((depth += Number(row[type] === 'open') - Number(row[type] === 'close')) <= 0) break;
    }
    frame.inquiry.work += at - frame.at;
    frame.furthest = Math.max(frame.furthest, at);
    return text;
  };
}

export function evaluator(expr: Expr, scope: Scope): Evaluator {
  switch (expr.op) {
    case 'constant':
      return () => expr.value;
    case 'field': {
      const { name, offset } = expr;
      if (name === null) return (frame) => frame.at + offset >= 0 && frame.at + offset < frame.sequence.length;
      const index = fieldIndex(scope, name);
      return offset === 0
        ? (frame) => frame.row?.[index] ?? null
        : (frame) => frame.rowAt(frame.at + offset)?.[index] ?? null;
    }
    case 'classifier':
      return (frame) => frame.labels[frame.at + expr.offset - frame.start] ?? null;
    case 'matched':
      return (frame) => frame.number !== null;
    case 'number':
      return (frame) => frame.number;
    case 'sofar':
      return (frame) => frame.sofar;
    case 'content':
      return content(scope);
    case 'start': {
      const value = evaluator(expr.value, scope);
      return (frame) => {
        const { at, row } = frame;
        frame.row = frame.rowAt((frame.at = frame.start));
        const result = value(frame);
        frame.at = at;
        frame.row = row;
        return result;
      };
    }
    case 'and':
    case 'or':
      return connective(
        expr.args.map((arg) => evaluator(arg, scope)),
        expr.op === 'or',
      );
    case 'guard': {
      const [test, value] = expr.args.map((arg) => evaluator(arg, scope));
      return (frame) => (test(frame) === true ? value(frame) : null);
    }
    case 'collect': {
      const operands = expr.args.map((arg) => evaluator(arg, scope));
      return (frame) =>
        `${frame.sofar ?? ''},${JSON.stringify(operands.map((operand, i) => encode(operand(frame), expr.types[i])))}`;
    }
    case 'ahead':
      return scope.lookAhead(expr.search, evaluator(expr.value, scope));
    case 'pick':
    case 'fold':
      return scope.read(expr);
    case 'call':
      return call(expr, scope);
  }
}
