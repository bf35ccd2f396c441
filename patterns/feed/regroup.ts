// PARTITION BY a path is a pattern of its own, run first: it matches each outermost element of one name,
// and hands its tokens on to the partition that one of them names.
import type { Reporter } from '../automaton/report.js';
import { ONE_ROW, type Rule, tokenIs } from '../core/rule.js';
import type { Regroup } from '../syntax/surrogate.js';

export function elementRule({ tag }: Regroup): Rule {
  return {
    ...ONE_ROW,
    pattern: { kind: 'variable', name: 'E' },
    elements: ['E'],
    conditions: [{ anchor: { names: ['E'], inside: [] }, test: tokenIs('token', tag) }],
    outputs: [],
  };
}

/** Gives each token, with the name of its partition as one more value. */
export function tokenReporter({ offset, column }: Regroup, fields: readonly string[]): Reporter {
  return (_member, { start, end }, frame) => {
    const name = start + offset < end ? (frame.rowAt(start + offset)?.[fields.indexOf(column)] ?? null) : null;
    return Array.from({ length: end - start }, (_, i) => frame.rowAt(start + i) ?? []).map((first) => ({
      values: [...first, name],
      first,
    }));
  };
}
