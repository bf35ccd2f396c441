// The regular expression inside PATTERN, for both SQL dialects.
import type { Token } from '../../lexer/tokens.js';
import type { Pattern } from '../core/rule.js';
import { type Cursor, MAX_DEPTH } from './cursor.js';

export const MAX_REPEAT = 100_000;

/** K*SQL has labels and `^n`. SQL:2016 has anchors, PERMUTE, exclusion and the empty pattern. */
export type Dialect = 'ksql' | 'standard';

/** Unquoted variables are in upper case, which is how the standard has CLASSIFIER show them. */
export function variableOf({ kind, value }: Token): string {
  return kind === 'word' ? value.replace(/[a-z]+/g, (letters) => letters.toUpperCase()) : value;
}

function bounds(cursor: Cursor, dialect: Dialect): [number, number | null] | undefined {
  if (cursor.accept('*')) return [0, null];
  if (cursor.accept('+')) return [1, null];
  if (cursor.accept('?')) return [0, 1];
  const { offset } = cursor;
  if (dialect === 'ksql' && cursor.accept('^')) {
    const count = cursor.wholeNumber(MAX_REPEAT);
    return [count, count];
  }
  if (cursor.sees('{ -') || !cursor.accept('{')) return undefined;
  const min = cursor.sees(',') ? 0 : cursor.wholeNumber(MAX_REPEAT);
  const max = !cursor.accept(',') ? min : cursor.sees('}') ? null : cursor.wholeNumber(MAX_REPEAT);
  cursor.expect('}');
  if (max !== null && max < min)
    throw cursor.fault(`the upper bound ${max} is below the lower bound ${min}; swap them`, offset);
  return [min, max];
}

export function quantified(cursor: Cursor, dialect: Dialect, body: Pattern): Pattern {
  const range = bounds(cursor, dialect);
  return range ? { kind: 'repeat', body, min: range[0], max: range[1], greedy: !cursor.accept('?') } : body;
}

function primary(cursor: Cursor, dialect: Dialect, depth: number): Pattern {
  if (cursor.sees('(')) return group(cursor.parentheses(), dialect, depth);
  if (dialect === 'standard') {
    if (cursor.accept('^')) return { kind: 'start' };
    if (cursor.accept('$')) return { kind: 'end' };
    if (cursor.accept('{ -')) {
      if (depth > MAX_DEPTH)
        throw cursor.fault(`exclusions are nested more than ${MAX_DEPTH} deep; simplify the pattern`);
      const body = choice(cursor, dialect, depth + 1);
      cursor.expect('- }');
      return { kind: 'exclude', body };
    }
    if (cursor.sees('permute (')) {
      cursor.skip();
      const [inside, items]: [Cursor, Pattern[]] = [cursor.parentheses(), []];
      do items.push(choice(inside, dialect, depth));
      while (inside.accept(','));
      inside.expectEnd('"," or ")"');
      return { kind: 'permute', items };
    }
  }
  return { kind: 'variable', name: variableOf(cursor.name('a pattern variable or "("')) };
}

function choice(cursor: Cursor, dialect: Dialect, depth: number): Pattern {
  const branches: Pattern[] = [];
  do {
    const items = [];
    do items.push(quantified(cursor, dialect, primary(cursor, dialect, depth)));
    while (!cursor.isDone && !['|', '-', ','].some((sign) => cursor.sees(sign)));
    branches.push(items.length === 1 ? items[0] : { kind: 'sequence', items });
  } while (cursor.accept('|'));
  return branches.length === 1 ? branches[0] : { kind: 'choice', items: branches };
}

/** All that is inside a pair of parentheses. */
export function group(cursor: Cursor, dialect: Dialect, depth = 0): Pattern {
  if (dialect === 'standard' && cursor.isDone) return { kind: 'sequence', items: [] };
  const label = dialect === 'ksql' && cursor.sees(':', 1) ? variableOf(cursor.name('a label')) : undefined;
  if (label !== undefined) cursor.skip();
  const body = choice(cursor, dialect, depth);
  cursor.expectEnd('a pattern variable or ")"');
  return label === undefined ? body : { kind: 'label', name: label, body };
}
