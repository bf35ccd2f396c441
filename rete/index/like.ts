import { all, type Contains, contains, EDGE, type Tree } from './formula.js';

/** The pieces between a LIKE pattern's wildcards. PostgreSQL has already turned any ESCAPE into a backslash. */
export function likeNeedles(pattern: string): Tree<Contains> {
  const pieces = [EDGE];
  for (let at = 0; at < pattern.length; at++) {
    if (pattern[at] === '%' || pattern[at] === '_') pieces.push('');
    else pieces[pieces.length - 1] += pattern.charAt(pattern[at] === '\\' ? ++at : at);
  }
  pieces[pieces.length - 1] += EDGE;
  return all(pieces.map(contains));
}
