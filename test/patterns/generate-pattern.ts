import type { Random } from '../tools/random.js';
import { either, type Pattern, repeat, sequence } from './reference-pattern.js';
import { binary, type Expr, isNull, logical, not, orZero, type Output, type Row } from './reference-values.js';

/** A generated query, and the reference's answer to it. */
export interface Case {
  sql(table: string): string;
  answer(rows: Row[]): Output[];
  /** One row for each match, whose key is therefore the partition and the first row. */
  oneRow: boolean;
}

const BOUNDS = [[0], [0], [1], [1], [1], [2], [0, 1], [0, 1], [0, 2], [1, 2], [2, 2], [2, 3]];

/** `special` are the language's own constructs, each given a way to make a smaller pattern. */
export function randomPattern(
  random: Random,
  variable: () => Pattern,
  special: ((inner: () => Pattern) => Pattern)[],
  depth = random.between(1, 3),
): Pattern {
  const inner = () => randomPattern(random, variable, special, depth - random.between(1, 2));
  const primary = (): Pattern => {
    if (depth <= 1 || random.chance(0.4)) return variable();
    return random.pick([inner, () => either(...random.several(2, 3, inner)), ...special])(inner);
  };
  return sequence(
    ...random.several(1, 3, () => {
      const [min, max] = random.pick(BOUNDS);
      return random.chance(0.5) ? primary() : repeat(primary(), min, max, min !== max && random.chance(0.3));
    }),
  );
}

/** A condition that compares `subject` with constants and with what `other` reads. */
export function randomCondition<C>(
  random: Random,
  subject: () => Expr<C>,
  other: () => Expr<C>,
  joins: ('AND' | 'OR')[],
): Expr<C> {
  const compare = (right: Expr<C> | number) =>
    binary(subject(), random.pick(['<', '<=', '>', '>=', '<>', '='] as const), right);
  const simple = random.pick([
    () => compare(random.between(1, 3)),
    () => compare(random.between(1, 3)),
    () => compare(other()),
    () => compare(orZero(other())),
    () => compare(binary(other(), random.pick(['+', '-'] as const), 1)),
    () => binary(other(), '<=', random.between(2, 7)),
    () => logical(isNull(other()), 'OR', compare(2)),
  ])();
  if (random.chance(0.1)) return not(simple);
  return random.chance(0.2)
    ? logical(simple, random.pick(joins), randomCondition(random, subject, other, joins))
    : simple;
}
