// Has PostgreSQL work out the operands of some selectors' outlines: their hashes, folded patterns and bounds.
// These are never stored, since they can differ on another server.
import { remember } from '../../../common/collections.js';
import { literal } from '../../../common/text.js';
import { argumentsIn, type Selector } from '../../../rete/delta/selection.js';
import { fill, literals } from '../../../rete/expr/template.js';
import { type Formula, leavesOf } from '../../../rete/index/formula.js';
import type { StoredTerm } from '../../../rete/index/outline.js';
import { resolve } from '../../../rete/index/resolve.js';
import type { Statements } from '../../database/statements.js';

type Texts = (string | null)[];
/** One operand's values, by its arguments as JSON. */
type Answers = Map<string, Texts | undefined>;

/** A short expression can give a huge value, as `repeat` does. Past this size, its term always holds. */
const MAX_OPERAND_BYTES = 8 * 2 ** 20;
/** After this many errors from one operand's SQL, the arguments that are still in doubt get no answer. */
const MAX_ERRORS = 32;

/**
 * Fills in an operand's answers. Arguments that raise an error get none, and their profile's own condition will raise
 * it too, if a row gets that far. They are found by halves, so that the other profiles are still filed.
 */
async function answer(statements: Statements, sql: string, known: Answers): Promise<void> {
  const open = [[...known.keys()]];
  let errors = 0;
  for (const asked of open) {
    const rows = await statements.attempt<[[string | null | Texts] | null]>(
      `SELECT CASE WHEN pg_column_size(_v.value) <= ${MAX_OPERAND_BYTES} THEN _v.value END
       FROM (SELECT jsonb_build_array(${sql}) AS value
         FROM jsonb_array_elements(${literal(`[${asked.join(',')}]`)}) AS _m (args) OFFSET 0) AS _v`,
    );
    if (!(rows instanceof Error)) rows.forEach(([value], i) => known.set(asked[i], value?.flat()));
    else if (asked.length > 1 && ++errors <= MAX_ERRORS)
      open.push(asked.slice(0, asked.length >> 1), asked.slice(asked.length >> 1));
  }
}

export async function formulasOf(statements: Statements, selectors: readonly Selector[]): Promise<Formula[]> {
  // By the operand's SQL.
  const answers = new Map<string, Answers>();
  // The operand's arguments are numbered from 0, so that profiles of all shapes ask one question.
  const question = (term: StoredTerm, { selection, args }: Selector): [Answers, string] => {
    const [values, types]: string[][] = [[], []];
    const own = argumentsIn('_m.args', types);
    const argument = (index: number): string => {
      types.push(selection.types[index]);
      return own.argument(values.push(args[index]) - 1);
    };
    return [remember(answers, fill(term.operand, { argument }), (): Answers => new Map()), JSON.stringify(values)];
  };
  for (const selector of selectors) {
    for (const term of leavesOf(selector.selection.outline)) {
      const [known, values] = question(term, selector);
      known.set(values, undefined);
    }
  }

  for (const [sql, known] of answers) await answer(statements, sql, known);
  const [[isUtf8]] = await statements.run<[boolean]>(`SELECT getdatabaseencoding() = 'UTF8'`);

  return selectors.map((selector) => {
    const filling = literals(selector.args, selector.selection.types);
    return resolve(selector.selection.outline, {
      isUtf8,
      operand(term) {
        const [known, values] = question(term, selector);
        return known.get(values);
      },
      feature: (template) => ({ ...template, sql: fill(template.sql, filling) }),
    });
  });
}
