// Works out how to read, from a fresh run of a query, the keys under which the engine keeps its matches.
import { literal } from '../../../common/text.js';
import { keyFor } from '../../../rete/analysis/key.js';
import { analyze } from '../../../rete/analysis/select.js';
import { parameterize } from '../../../rete/analysis/shape.js';
import { parseSelect } from '../../../rete/analysis/syntax.js';
import type { Facts } from '../../../rete/core/facts.js';
import { Compilation } from '../../../rete/plan/compilation.js';
import { planRerun, type Query } from '../../../rete/rerun.js';

/** One value of a key. */
export interface KeyPart {
  /** SQL for it in `m.key`, the key of a stored match. */
  readonly stored: string;
  /** SQL for it in `r`, a [key, data] row of the fresh run. */
  readonly fresh: string;
  /** The output column that shows it, if one does. */
  readonly column?: string;
}

/** A row pattern makes its keys in one way, however it is run. */
export const WHOLE_KEY: readonly KeyPart[] = [{ stored: 'm.key', fresh: 'r -> 0' }];

/** The key of a rerun, in which a number is the position of an output column and a text names a hidden value. */
function rerunKey(facts: Facts, { definition, columns, key }: Query): (number | string)[] {
  // An output column can have the name of a hidden value, so they are given names that none has.
  const aliases = columns.map((_, i) => `\0${i}`);
  const renamed = { definition, columns: aliases, key: key && key.map((name) => aliases[columns.indexOf(name)]) };
  return planRerun(facts, renamed).key.map((name) => (aliases.includes(name) ? aliases.indexOf(name) : name));
}

export function rerunKeyParts(facts: Facts, query: Query): KeyPart[] {
  return rerunKey(facts, query).map((part, at) => ({
    stored: `m.key -> ${at}`,
    fresh: `r -> 0 -> ${at}`,
    column: typeof part === 'number' ? query.columns[part] : undefined,
  }));
}

/**
 * It leaves out what a fresh run cannot give: the GROUP BY values of a subquery that the query does not select,
 * and the engine's own number for a grouping set.
 */
export function incrementalKeyParts(facts: Facts, query: Query): KeyPart[] {
  const compilation = new Compilation(facts, [], 1, new Set());
  const relation = analyze(compilation, parameterize(query.definition, []), true);
  const fields = relation.fields.map(({ value }, i) => ({ name: query.columns[i], value }));
  const key = keyFor(compilation, { ...relation, fields }, query.key);
  const hidden = key.filter((field) => !fields.includes(field));
  const freshKey = hidden.length > 0 ? rerunKey(facts, query) : [];
  const freshHidden = freshKey.flatMap((name, at) => (typeof name === 'string' ? [{ name, at }] : []));
  // Both list hidden values in the order of GROUP BY, but the engine drops those that others determine.
  const hasSets = parseSelect(query.definition).groupClause?.some((node) => 'GroupingSet' in node);
  const isInStep = !hasSets && freshHidden.length === hidden.length;

  return key.flatMap((field, at): KeyPart[] => {
    const stored = `m.key -> ${at}`;
    if (fields.includes(field)) return [{ stored, fresh: `r -> 1 -> ${literal(field.name)}`, column: field.name }];
    const candidates = isInStep
      ? [freshHidden[hidden.indexOf(field)]]
      : freshHidden.filter(({ name }) => name === field.name);
    return candidates.length === 1 ? [{ stored, fresh: `r -> 0 -> ${candidates[0].at}` }] : [];
  });
}
