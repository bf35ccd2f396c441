// Profiles that differ only in their literals have one shape, which is parsed and planned once.
// Definitions come from pg_get_viewdef, which casts every string that is a value, so their tokens show the literals.
import type { SelectStmt } from '@pgsql/types';
import { remember } from '../../common/collections.js';
import { literal } from '../../common/text.js';
import { replaceTokens, Unclosed } from '../../lexer/tokens.js';
import { Inseparable } from '../core/errors.js';
import { parseSelect } from './syntax.js';

type LiteralKind = 'string' | 'integer' | 'numeric';

export interface Shape {
  /** Equal for definitions of one shape. */
  readonly key: string;
  readonly literals: readonly string[];
}

/** A definition with a parameter for each literal that differs between some profiles. */
export interface Parameterized {
  statement(): SelectStmt;
  /** For `$n`, at n - 1: its value in each member, and its type unless a cast gives it one. */
  readonly vectors: readonly (readonly string[])[];
  readonly kinds: readonly LiteralKind[];
}

function replaceLiterals(definition: string, replace: (value: string, kind: LiteralKind) => string): string {
  return replaceTokens(definition, (kind, from, to) => {
    if (kind === 'number') {
      const number = definition.slice(from, to);
      return replace(number, /^\d+$/.test(number) ? 'integer' : 'numeric');
    }
    if (kind !== 'string' || definition[from] !== "'" || !definition.startsWith('::', to)) return undefined;
    return replace(definition.slice(from + 1, to - 1).replaceAll("''", "'"), 'string');
  });
}

export function shapeOf(definition: string): Shape {
  const literals: string[] = [];
  try {
    const key = replaceLiterals(definition, (value, kind) => {
      literals.push(value);
      return `$${kind}`;
    });
    return { key, literals };
  } catch (error) {
    // Until a row pattern is translated, its definition is the text that the user wrote.
    if (error instanceof Unclosed) return { key: definition, literals: [] };
    throw error;
  }
}

/** `definition` is any one of the members', and `members` are their literals. */
export function parameterize(definition: string, members: readonly (readonly string[])[]): Parameterized {
  const numbers = new Map<string, number>();
  const vectors: string[][] = [];
  const kinds: LiteralKind[] = [];
  let position = 0;
  const text = replaceLiterals(definition, (value, kind) => {
    const at = position++;
    const vector = members.map((literals) => literals[at]);
    if (vector.every((each) => each === value)) return kind === 'string' ? literal(value) : value;
    // Literals that agree in every member are one parameter, so that a GROUP BY expression still matches its copy.
    return `$${remember(numbers, JSON.stringify([kind, vector]), () => (kinds.push(kind), vectors.push(vector)))}`;
  });
  let parsed: SelectStmt | undefined;
  const statement = (): SelectStmt => {
    try {
      return (parsed ??= parseSelect(text));
    } catch (error) {
      // The grammar wants a number in a few places, such as `interval(3)`.
      throw vectors.length > 0 ? new Inseparable([...vectors.keys()]) : error;
    }
  };
  return { statement, vectors, kinds };
}
