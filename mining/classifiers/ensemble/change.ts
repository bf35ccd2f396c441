// Chu and Zaniolo's two tests for a change of concept, on an ensemble's accuracy in each chunk.

/** The chunks since the last change. */
export interface History {
  rows: number;
  errors: number;
  /** The log likelihood ratio of a lasting fall in accuracy against none, summed since it was last below 0. */
  evidence: number;
}

/** A gradual change is a fall to this part of the accuracy so far. */
const FALL = 0.95;

export function createHistory(): History {
  return { rows: 0, errors: 0, evidence: 0 };
}

/** The log likelihood ratio of the counts under one error rate against another. */
function logRatio(rows: number, errors: number, rate: number, against: number): number {
  return (
    (errors > 0 ? errors * Math.log(rate / against) : 0) +
    (errors < rows ? (rows - errors) * Math.log((1 - rate) / (1 - against)) : 0)
  );
}

/**
 * Adds a chunk, and returns whether accuracy has fallen: at once, by a significance test, or little by little, by a
 * likelihood ratio test.
 */
export function hasChanged(history: History, rows: number, errors: number, significance: number): boolean {
  const [before, now] = [(history.errors + 1) / (history.rows + 2), errors / rows];
  // The rate so far is an estimate too, and a short history proves less.
  const trust = history.rows / (history.rows + rows);
  history.evidence = Math.max(0, history.evidence + trust * logRatio(rows, errors, 1 - FALL * (1 - before), before));
  history.rows += rows;
  history.errors += errors;
  const abrupt = now > before ? trust * logRatio(rows, errors, now, before) : 0;
  return Math.max(abrupt, history.evidence) > -Math.log(significance);
}
