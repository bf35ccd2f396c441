// Every rule of the compiler. Any of them can be switched off: alerts stay the same, and profiles stay incremental.
// The command's help is made from this table, and test/rules.test.ts holds docs/design.md to it.

interface Rule {
  /** One line, which follows the rule's name. */
  readonly does: string;
  /** The file that says why it is legal, from the root of the repository. */
  readonly file: string;
}

export const RULE_TABLE = {
  'inner-joins': {
    does: 'turns a correlated aggregate into a join, where rows without a group are dropped anyway',
    file: 'rete/rules/inner-joins.ts',
  },
  'merge-branches': {
    does: 'runs a UNION of filters on one table, or a DISTINCT with its primary key, as one filter',
    file: 'rete/rules/merge-branches.ts',
  },
  pushdown: {
    does: 'moves conditions below unions, outer joins, subqueries, windows and limits',
    file: 'rete/rules/pushdown.ts',
  },
  transitivity: {
    does: 'infers filters through comparisons, arithmetic and date offsets',
    file: 'rete/rules/transitivity.ts',
  },
  'rank-limit': {
    does: 'keeps only the first rows of each partition under a bound on row_number or rank',
    file: 'rete/rules/rank-limit.ts',
  },
  'distinct-aggregates': {
    does: 'keeps a DISTINCT count, sum or average running, over the distinct values of each group',
    file: 'rete/rules/distinct-aggregates.ts',
  },
  crossings: {
    does: 'revisits only the rows that the clock, or a one-row subquery, has moved past',
    file: 'rete/rules/crossings.ts',
  },
  'conditional-materialization': {
    does: 'reads a table through its own index, where a copy would hold most of it',
    file: 'rete/rules/conditional-materialization.ts',
  },
  'join-order': {
    does: 'starts each delta at the input that changed, and goes on by estimated matches',
    file: 'rete/rules/join-order.ts',
  },
  'share-subplans': {
    does: 'makes equal subplans one node, and serves a filter from a weaker one',
    file: 'rete/rules/share-subplans.ts',
  },
  'share-constants': {
    does: 'runs one plan for all the profiles of a shape, and tests their literals at its top',
    file: 'rete/rules/share-constants.ts',
  },
  hull: {
    does: 'keeps the rows that none of its profiles wants out of a shared plan',
    file: 'rete/rules/hull.ts',
  },
  'share-joins': {
    does: 'runs one join for the profiles that join the same tables on the same keys',
    file: 'rete/rules/share-joins.ts',
  },
  'share-aggregates': {
    does: 'runs one aggregate for the profiles that group the same rows by the same keys',
    file: 'rete/rules/share-aggregates.ts',
  },
  'share-windows': {
    does: 'keeps one record of when rows expire for sliding windows of any length',
    file: 'rete/rules/share-windows.ts',
  },
  'share-scans': {
    does: 'reads history once for the profiles that arrive together and filter one table or form one family',
    file: 'src/admission/planning-jobs.ts',
  },
  'predicate-index': {
    does: 'files each profile under its most selective equalities, IN list or range',
    file: 'rete/rules/predicate-index.ts',
  },
  'index-branches': {
    does: 'files a condition with OR under a term from each branch',
    file: 'rete/rules/predicate-index.ts',
  },
  'index-text': {
    does: 'files a test of text under the literals that it cannot match without',
    file: 'rete/rules/index-text.ts',
  },
  'index-containers': {
    does: 'files a test of an array, jsonb, a network or a range under what the value must hold',
    file: 'rete/rules/index-containers.ts',
  },
  'index-forms': {
    does: 'files CASE, coalesce, scores, pieces of text and subqueries over lists under the terms that they imply',
    file: 'rete/rules/index-forms.ts',
  },
  'combine-terms': {
    does: 'offers a row to a profile only if it passes all the indexed terms together',
    file: 'rete/rules/predicate-index.ts',
  },
} as const satisfies Record<string, Rule>;

export type RuleName = keyof typeof RULE_TABLE;

export const RULES = Object.keys(RULE_TABLE) as readonly RuleName[];
