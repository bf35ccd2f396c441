// Runs River (https://riverml.xyz), the usual Python library for learning from streams, as a rival.
import type { Row, Value } from '../../mining/core/aggregate.js';
import { runPython } from '../harness/python.js';

export interface RiverJob {
  /** A class under `river`, such as `tree.HoeffdingTreeClassifier`. */
  model: string;
  options?: Record<string, Value>;
  /**
   * What is done with each row. `classify` predicts and then learns, and takes a row's first value as its label.
   * `cluster` learns and then assigns, and `score` scores and then learns.
   */
  task: 'classify' | 'cluster' | 'score';
  /** River sees the features by position from 0, without the NULLs. */
  rows: readonly Row[];
}

export interface RiverResult {
  version: string;
  /** One for each row. */
  outputs: Value[];
  /** Of the loop alone: starting Python and reading the rows are left out. */
  rowsPerCpuSecond: number;
}

/** Runs the jobs one after another in one process. */
export function runRiver(jobs: readonly RiverJob[]): Promise<RiverResult[]> {
  return runPython('river', new URL('river.py', import.meta.url), jobs);
}
