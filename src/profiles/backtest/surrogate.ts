// PostgreSQL complains of a pattern's surrogate, which the user has never seen.
// This puts the complaint in terms of the query.
import { ROWS } from '../../../patterns/syntax/surrogate.js';

export function inUsersWords(text: string): string {
  return text
    .replaceAll(`${ROWS}.`, '')
    .replace(/^argument of AND/, 'a condition')
    .replace(/Run the query on its own.*/, 'Correct it, and try it with "argus backtest".');
}
