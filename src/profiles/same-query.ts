import { SyntaxFault } from '../../patterns/core/errors.js';
import { Cursor } from '../../patterns/syntax/cursor.js';

const trimLines = (text: string): string =>
  text
    .split('\n')
    .map((line, i, all) => (i < all.length - 1 ? line.trimEnd() : line))
    .join('\n');

/** Blank space at the end of a line counts only inside quotes. */
function tidy(query: string): string {
  const quoted = Cursor.over(query).tokens.filter(({ kind }) => kind === 'string' || kind === 'quoted');
  const pieces = quoted.map(
    ({ from, to }, i) => trimLines(query.slice(i > 0 ? quoted[i - 1].to : 0, from)) + query.slice(from, to),
  );
  return (pieces.join('') + trimLines(query.slice(quoted.at(-1)?.to ?? 0))).trim();
}

/** Whether two queries differ only in what an editor adds or strips unseen. */
export function isSameQuery(one: string, other: string): boolean {
  if (one === other) return true;
  if (trimLines(one).trim() !== trimLines(other).trim()) return false;
  try {
    return tidy(one) === tidy(other);
  } catch (error) {
    if (error instanceof SyntaxFault) return false;
    throw error;
  }
}
