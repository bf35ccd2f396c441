// A formula is a tree of tests that the predicate index can make by itself, on values that PostgreSQL has computed.

export interface Branch<Leaf> {
  readonly kind: 'all' | 'any';
  readonly parts: readonly Tree<Leaf>[];
}

/** A tree of AND and OR. `all` of no parts always holds, and `any` of none never does. */
export type Tree<Leaf> = Leaf | Branch<Leaf>;

/** In a needle, this stands for the start or the end of the text. No text holds it. */
export const EDGE = '\0';

/** What stands between an array's elements, and at both its ends, when the array is searched as one text. */
export const SEPARATOR = '\u0001';

/** Trees are walked by recursion, so whatever lies under more levels than this is taken to hold always. */
export const MAX_TREE_DEPTH = 200;

export const ALWAYS: Tree<never> = { kind: 'all', parts: [] };
export const NEVER: Tree<never> = { kind: 'any', parts: [] };

export interface Contains {
  readonly kind: 'contains';
  /** It is found in any ASCII case. */
  readonly needle: string;
}

export type Check =
  | Contains
  | { readonly kind: 'equal'; readonly values: readonly number[] }
  | { readonly kind: 'range'; readonly low: number; readonly high: number };

/** An expression of the row `_0`. */
export interface FeatureSql {
  readonly sql: string;
  /** The positions of the columns that it reads. */
  readonly columns: readonly number[];
  /** It may run a user's own code, and so is computed only if some profile has nothing better to be filed under. */
  readonly isCostly: boolean;
}

export type Term = Check & {
  readonly feature: FeatureSql;
  /** The estimated share of rows that pass. */
  readonly share: number;
};

export type Formula = Tree<Term>;

export function isBranch<Leaf extends object>(tree: Tree<Leaf>): tree is Branch<Leaf> {
  return 'parts' in tree;
}

function branch<Leaf extends object>(kind: 'all' | 'any', given: readonly Tree<Leaf>[]): Tree<Leaf> {
  const parts = given.flatMap((part) => (isBranch(part) && part.kind === kind ? part.parts : [part]));
  const deciding = parts.find((part) => isBranch(part) && part.parts.length === 0);
  return deciding ?? (parts.length === 1 ? parts[0] : { kind, parts });
}

export function all<Leaf extends object>(parts: readonly Tree<Leaf>[]): Tree<Leaf> {
  return branch('all', parts);
}

export function any<Leaf extends object>(parts: readonly Tree<Leaf>[]): Tree<Leaf> {
  return branch('any', parts);
}

export function mapLeaves<From extends object, To extends object>(
  tree: Tree<From>,
  map: (leaf: From) => Tree<To>,
): Tree<To> {
  return isBranch(tree)
    ? branch(
        tree.kind,
        tree.parts.map((part) => mapLeaves(part, map)),
      )
    : map(tree);
}

export function leavesOf<Leaf extends object>(tree: Tree<Leaf>): Leaf[] {
  return isBranch(tree) ? tree.parts.flatMap((part) => leavesOf(part)) : [tree];
}

export function contains(needle: string): Tree<Contains> {
  return needle === '' || needle === EDGE ? ALWAYS : { kind: 'contains', needle };
}
