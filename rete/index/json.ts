// What a jsonb value must print as, at some paths, to contain a document or to have a key.
import { all, ALWAYS, type Contains, contains, mapLeaves, type Tree } from './formula.js';

/** A needle in the text of the value at a path of object keys. */
export interface ContainsAt extends Contains {
  readonly path: readonly string[];
}

const MAX_DEPTH = 20;

/** A comparison of one string with a path that only goes down, as PostgreSQL prints it. */
const STEPS = String.raw`(?:\."[^"\\]*"|\.\*{1,2}|\[\*\]|\[\d+\])*`;
const PATH_EQUALITY = new RegExp(String.raw`^(?:strict )?(?:\(\$|\$${STEPS}\?\(@)${STEPS} == "([^"\\]*)"\)$`);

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

/** For `value @? path` and `value @@ path`. `@?` of a bare comparison is always true, so the caller leaves that out. */
export function jsonPathNeedles(path: string): Tree<Contains> {
  const found = PATH_EQUALITY.exec(path);
  return found ? jsonStringNeedles(found[1]) : ALWAYS;
}
