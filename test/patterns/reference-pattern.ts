// The patterns of the reference, and every way to match one, in order of preference. Nothing here is clever on purpose.

export type Pattern =
  | string
  | { kind: 'sequence' | 'either' | 'permute'; parts: Pattern[] }
  | { kind: 'repeat'; body: Pattern; min: number; max: number; reluctant: boolean }
  | Group
  | { kind: '^' | '$' };

export type Group = { kind: 'exclude'; body: Pattern } | { kind: 'label'; name: string; body: Pattern };

export const sequence = (...parts: Pattern[]): Pattern => ({ kind: 'sequence', parts });
export const either = (...parts: Pattern[]): Pattern => ({ kind: 'either', parts });
export const permute = (...parts: Pattern[]): Pattern => ({ kind: 'permute', parts });
export const repeat = (body: Pattern, min: number, max = Infinity, reluctant = false): Pattern => ({
  kind: 'repeat',
  body,
  min,
  max,
  reluctant,
});
export const exclude = (body: Pattern): Pattern => ({ kind: 'exclude', body });
export const label = (name: string, ...parts: Pattern[]): Pattern => ({
  kind: 'label',
  name,
  body: sequence(...parts),
});

export function childrenOf(pattern: Pattern): Pattern[] {
  return typeof pattern === 'string'
    ? []
    : 'parts' in pattern
      ? pattern.parts
      : 'body' in pattern
        ? [pattern.body]
        : [];
}

export function variablesOf(pattern: Pattern): string[] {
  return typeof pattern === 'string' ? [pattern] : [...new Set(childrenOf(pattern).flatMap(variablesOf))];
}

export function printPattern(pattern: Pattern): string {
  if (typeof pattern === 'string') return pattern;
  const inner = childrenOf(pattern).map(printPattern);
  switch (pattern.kind) {
    case 'sequence':
      return inner.join(' ');
    case 'either':
      return `(${inner.join(' | ')})`;
    case 'permute':
      return `PERMUTE(${inner.join(', ')})`;
    case 'exclude':
      return `{- ${inner[0]} -}`;
    case 'label':
      return `(${pattern.name}: ${inner[0]})`;
    case 'repeat': {
      const { body, min, max, reluctant } = pattern;
      const bounds = `${min},${max === Infinity ? '' : max}`;
      const quantifier = { '0,': '*', '1,': '+', '0,1': '?' }[bounds] ?? `{${min === max ? min : bounds}}`;
      const isPrimary = typeof body === 'string' || body.kind === 'either' || body.kind === 'label';
      return `${isPrimary ? inner[0] : `(${inner[0]})`}${quantifier}${reluctant ? '?' : ''}`;
    }
    default:
      return pattern.kind;
  }
}

/** What a language adds: how a variable takes rows, and what a group does. Undefined means that this parse fails. */
export interface Rules<State> {
  length: number;
  take(variable: string, state: State): State | undefined;
  enter(group: Group, state: State): State;
  leave(group: Group, state: State): State | undefined;
}

/** Backtracking is exponential, so the reference gives up on some inputs. */
export class TooCostly extends Error {}
const MAX_STEPS = 20_000;

/** In lexicographic order, which is PERMUTE's order of preference. */
function permutations<T>(items: T[]): T[][] {
  if (items.length === 0) return [[]];
  return items.flatMap((item, i) => permutations(items.toSpliced(i, 1)).map((rest) => [item, ...rest]));
}

export function parses<State extends { at: number }>(
  whole: Pattern,
  start: State,
  rules: Rules<State>,
): Iterable<State> {
  let steps = 0;

  function* inTurn(parts: Pattern[], state: State): Iterable<State> {
    if (parts.length === 0) yield state;
    else for (const next of walk(parts[0], state)) yield* inTurn(parts.slice(1), next);
  }

  function* loop(pattern: Extract<Pattern, { kind: 'repeat' }>, passes: number, state: State): Iterable<State> {
    const { body, min, max, reluctant } = pattern;
    if (passes >= min && reluctant) yield state;
    if (passes < max) {
      for (const next of walk(body, state)) {
        // Once the minimum is met, an empty pass is the last.
        if (next.at === state.at && passes + 1 >= min) yield next;
        else yield* loop(pattern, passes + 1, next);
      }
    }
    if (passes >= min && !reluctant) yield state;
  }

  function* walk(pattern: Pattern, state: State): Iterable<State> {
    if (++steps > MAX_STEPS) throw new TooCostly();
    if (typeof pattern === 'string') {
      const next = state.at < rules.length ? rules.take(pattern, state) : undefined;
      if (next) yield next;
    } else if (pattern.kind === 'sequence') {
      yield* inTurn(pattern.parts, state);
    } else if (pattern.kind === 'either') {
      for (const part of pattern.parts) yield* walk(part, state);
    } else if (pattern.kind === 'permute') {
      for (const parts of permutations(pattern.parts)) yield* inTurn(parts, state);
    } else if (pattern.kind === 'repeat') {
      yield* loop(pattern, 0, state);
    } else if (pattern.kind === 'exclude' || pattern.kind === 'label') {
      for (const inside of walk(pattern.body, rules.enter(pattern, state))) {
        const next = rules.leave(pattern, inside);
        if (next) yield next;
      }
    } else if (state.at === (pattern.kind === '^' ? 0 : rules.length)) {
      yield state;
    }
  }

  return walk(whole, start);
}
