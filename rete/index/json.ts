// What a jsonb value must print as, at some paths, to contain a document or to have a key.
import { all, ALWAYS, any, type Contains, contains, mapLeaves, MAX_TREE_DEPTH, type Tree } from './formula.js';

/** A needle in the text of the value at a path of object keys. */
export interface ContainsAt extends Contains {
  readonly path: readonly string[];
}

const MAX_DEPTH = 20;

/** These are as PostgreSQL prints a path. Its steps only go down, so they lead to values that the document holds. */
const STEPS = String.raw`(?:\."[^"\\]*"|\.\*{1,2}|\[\*\]|\[\d+\])*`;
const STRING = String.raw`"([^"\\]*)"`;
const EQUALITY = new RegExp(`^(?:[$@]${STEPS} == ${STRING}|${STRING} == [$@]${STEPS})$`);
const PREFIX = new RegExp(`^[$@]${STEPS} starts with ${STRING}$`);
const FILTERED = new RegExp(String.raw`^[$@]${STEPS}\?\(`);
const ONLY_STEPS = new RegExp(`^${STEPS}$`);
const TOKEN = /"(?:[^"\\]|\\.)*"|[()]| \|\| | && /gs;

/** A string as jsonb prints it, less the characters that it escapes. */
export function jsonStringNeedles(text: string): Tree<Contains> {
  const pieces = text.split(/["\\\p{Cc}]/u);
  return all(pieces.map((piece, i) => contains(`${i === 0 ? '"' : ''}${piece}${i === pieces.length - 1 ? '"' : ''}`)));
}

/** A number may be printed with more zeros after its point, so only its whole part is sure. */
function scalarNeedles(value: unknown): Tree<Contains> {
  if (typeof value === 'string') return jsonStringNeedles(value);
  if (typeof value !== 'number') return contains(String(value));
  // JavaScript may have rounded 0.99999999999999999 up, so the caller has removed the fractions.
  return Number.isSafeInteger(value) ? contains(String(Math.abs(value))) : ALWAYS;
}

/** Below an array, a value may be at any position, so the path ends there. */
function needlesAt(value: unknown, path: readonly string[], inArray: boolean, depth: number): Tree<ContainsAt> {
  const here = (needles: Tree<Contains>): Tree<ContainsAt> => mapLeaves(needles, (leaf) => ({ ...leaf, path }));
  if (depth > MAX_DEPTH) return ALWAYS;
  if (typeof value !== 'object' || value === null) return here(scalarNeedles(value));
  if (Array.isArray(value)) return all(value.map((element) => needlesAt(element, path, true, depth + 1)));
  return all(
    Object.entries(value).map(([key, child]) => needlesAt(child, inArray ? path : [...path, key], inArray, depth + 1)),
  );
}

/** For `value @> document`. */
export function containmentNeedles(document: string): Tree<ContainsAt> {
  const whole = document.replace(/("(?:[^"\\]|\\.)*")|\.\d+/g, '$1');
  return needlesAt(JSON.parse(whole), [], false, 0);
}

/** The operators and closing brackets of a path that are inside no brackets. */
function outermostTokens(path: string): RegExpExecArray[] {
  let depth = 0;
  return [...path.matchAll(TOKEN)].filter(([token]) => {
    depth += token === '(' ? 1 : token === ')' ? -1 : 0;
    return depth === 0 && !token.startsWith('"');
  });
}

/** The needles of a predicate that is true, or of a filter that leaves something. */
function pathNeedles(path: string, depth: number): Tree<Contains> {
  if (depth > MAX_TREE_DEPTH / 2) return ALWAYS;
  const inner = (from: number, to?: number): Tree<Contains> => pathNeedles(path.slice(from, to), depth + 1);
  const tokens = outermostTokens(path);
  for (const [operator, join] of [[' || ', any] as const, [' && ', all] as const]) {
    const places = tokens.filter(([token]) => token === operator).map(({ index }) => index);
    if (places.length > 0)
      return join([-operator.length, ...places].map((at, i) => inner(at + operator.length, places[i])));
  }
  const opening = /^(?:exists )?\(/.exec(path) ?? FILTERED.exec(path);
  if (opening && tokens.length === 1 && ONLY_STEPS.test(path.slice(tokens[0].index + 1)))
    return /[$@]/.test(path[0]) || path.endsWith(')') ? inner(opening[0].length, tokens[0].index) : ALWAYS;
  const [equal, prefix] = [EQUALITY.exec(path), PREFIX.exec(path)];
  if (equal) return jsonStringNeedles(equal[1] ?? equal[2]);
  return prefix ? all(prefix[1].split(/\p{Cc}/u).map(contains)) : ALWAYS;
}

/** For `value @? path` and `value @@ path`. `@?` of a bare predicate is always true, so the caller leaves that out. */
export function jsonPathNeedles(path: string): Tree<Contains> {
  return pathNeedles(path.replace(/^strict /, ''), 0);
}
