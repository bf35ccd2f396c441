import { binary, call, type Expr, keyOf, rewrite, same } from './expr.js';

export interface Comparison {
  readonly op: string;
  readonly left: Expr;
  readonly right: Expr;
}

const MIRRORED: Readonly<Partial<Record<string, string>>> = {
  '<': '>',
  '<=': '>=',
  '>': '<',
  '>=': '<=',
  '=': '=',
  '<>': '<>',
  same: 'same',
};
const OPPOSITES: Readonly<Partial<Record<string, string>>> = {
  '<>': '=',
  '<': '>=',
  '<=': '>',
  '>': '<=',
  '>=': '<',
  '!~~': '~~',
  '!~~*': '~~*',
  '!~': '~',
  '!~*': '~*',
};

export function isComparison(op: string): boolean {
  return Object.hasOwn(MIRRORED, op);
}

/** A comparison as written and read from right to left; nothing for any other expression. */
export function readings(expr: Expr): Comparison[] {
  if (expr.kind !== 'call' || !isComparison(expr.op)) return [];
  const [left, right] = expr.args;
  return [
    { op: expr.op, left, right },
    { op: MIRRORED[expr.op] ?? expr.op, left: right, right: left },
  ];
}

/** The reading of a comparison whose sides pass the two tests. */
export function oriented(
  expr: Expr,
  left: (side: Expr) => boolean,
  right: (side: Expr) => boolean,
): Comparison | undefined {
  return readings(expr).find((reading) => left(reading.left) && right(reading.right));
}

export function compare({ op, left, right }: Comparison): Expr {
  return op === 'same' ? same(left, right) : binary(op, left, right);
}

/** The test with the opposite operator. For numbers, times and texts, it is true where this one is false. */
export function negation(condition: Expr): Expr | undefined {
  if (condition.kind !== 'call') return undefined;
  const [left, right] = condition.args;
  const [plain, listed] = [OPPOSITES[condition.op], OPPOSITES[/^all:(.*)/.exec(condition.op)?.[1] ?? '']];
  if (listed) return call(`any:${listed}`)`(${left} ${listed} ANY (${right}))`;
  return plain ? binary(plain, left, right) : undefined;
}

export function isEquality({ op }: Comparison): boolean {
  return op === '=' || op === 'same';
}

/** Whether the comparison limits its left side from below. */
export function boundsBelow({ op }: Comparison): boolean {
  return ['>', '>=', '='].includes(op);
}

export function boundsAbove({ op }: Comparison): boolean {
  return ['<', '<=', '='].includes(op);
}

/** One spelling for `a > b` and `b < a`. */
export function canonical(expr: Expr): Expr {
  return rewrite(expr, (part) => {
    const [written, mirrored] = readings(part);
    if (readings(part).length === 0) return undefined;
    const { op, left, right } = keyOf(written.left) <= keyOf(written.right) ? written : mirrored;
    return compare({ op, left: canonical(left), right: canonical(right) });
  });
}
