// The test at an inner node of a tree.
import type { Row } from '../../core/aggregate.js';
import { isMeasured } from '../core/classifier.js';

/** Branch 0 takes values up to the threshold, and branch 1 the greater ones. */
export interface NumberTest {
  readonly feature: number;
  readonly threshold: number;
  /** The branch for missing values. */
  readonly missing: number;
}

/** Each common category has a branch. The last branch takes all others, and NULL. */
export interface CategoryTest {
  readonly feature: number;
  readonly branches: ReadonlyMap<string, number>;
}

export type Test = NumberTest | CategoryTest;

export function branchOf(test: Test, row: Row): number {
  const value = row[test.feature];
  if ('branches' in test) return test.branches.get(value as string) ?? test.branches.size;
  return !isMeasured(value) ? test.missing : value <= test.threshold ? 0 : 1;
}

/** For each branch, what its rows have in common. */
export function describeBranches(test: Test): string[] {
  if ('branches' in test) return [...[...test.branches.keys()].map((category) => `= ${category}`), 'is anything else'];
  return ['<=', '>'].map(
    (operator, branch) => `${operator} ${test.threshold}${branch === test.missing ? ' or missing' : ''}`,
  );
}
