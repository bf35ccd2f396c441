// The lexemes that a document must have to match a full-text query. The document is searched as a list of its lexemes.
import { all, ALWAYS, any, type Contains, contains, MAX_TREE_DEPTH, NEVER, SEPARATOR, type Tree } from './formula.js';

const TOKEN = /'((?:[^'\\]|''|\\.)*)'(:\*)?|[()|!]/gs;

/** `query` is as PostgreSQL prints it. Weights and distances are left out, so a phrase is read as an AND. */
export function tsqueryNeedles(query: string): Tree<Contains> {
  // For each open bracket, its alternatives so far, each a list of what it requires.
  const levels: { readonly isNegated: boolean; readonly branches: Tree<Contains>[][] }[] = [];
  let level: (typeof levels)[number] = { isNegated: false, branches: [[]] };
  let isNegated = false;
  const require = (part: Tree<Contains>): unknown => level.branches.at(-1)?.push(part);
  for (const [token, lexeme, prefix] of query.matchAll(TOKEN)) {
    if (token === '(') {
      levels.push(level);
      level = { isNegated, branches: [[]] };
    } else if (token === ')') {
      const inner = level.isNegated || levels.length > MAX_TREE_DEPTH ? ALWAYS : any(level.branches.map(all));
      level = levels.pop() ?? level;
      require(inner);
    } else if (token === '|') {
      level.branches.push([]);
    } else if (token !== '!' && !isNegated) {
      require(contains(SEPARATOR + lexeme.replace(/['\\](.)/gs, '$1') + (prefix ? '' : SEPARATOR)));
    }
    isNegated = token === '!';
  }
  return query === '' ? NEVER : any(level.branches.map(all));
}
