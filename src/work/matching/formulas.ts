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

  let isUtf8 = false;
  for (const [sql, known] of answers) {
    const asked = [...known.keys()];
    const rows = await statements.attempt<[string | null | Texts, boolean]>(
      `SELECT to_jsonb(${sql}), getdatabaseencoding() = 'UTF8'
       FROM jsonb_array_elements(${literal(`[${asked.join(',')}]`)}) AS _m (args)`,
    );
    // The profile's own condition will raise the same error, if a row gets that far.
    if (rows instanceof Error) continue;
    rows.forEach(([texts], i) => known.set(asked[i], [texts].flat()));
    isUtf8 = rows[0][1];
  }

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
