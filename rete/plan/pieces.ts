// Texts that are cut out of another, perhaps in another case. What such a piece contains, the whole does too.
import { TEXTS } from '../core/types.js';
import { cast, type Expr, isCall } from '../expr/expr.js';
import type { Compilation } from './compilation.js';

export interface Whole {
  /** A text, or an array of them. */
  readonly value: Expr;
  /** The changes of case on the way from it to the piece. */
  readonly cases: readonly string[];
  readonly isCut: boolean;
}

const CUTS = /^fn:(left|right|substr|substring|split_part|[blr]trim|regexp_substr)$/;
const SPLITS = ['fn:string_to_array', 'fn:regexp_split_to_array', 'fn:regexp_match'];

/** The jsonb that some member was taken from, of which this value is a part. */
export function documentOf(value: Expr): Expr | undefined {
  if (isCall(value, 'member')) return documentOf(value.args[0]) ?? value.args[0];
  return isCall(value, '->', '->>', '#>', '#>>') ? documentOf(value.args[0]) : undefined;
}

export function wholeOf(c: Compilation, text: Expr): Whole {
  const itself = { value: text, cases: [], isCut: false };
  if (text.kind !== 'call' || text.args.length === 0 || text.form.join().includes('=>')) return itself;
  const document = documentOf(text);
  if (document) return { value: cast(document, 'text'), cases: [], isCut: true };
  const [first] = text.args;
  const isSplit = isCall(text, 'element', 'subscript') && isCall(first, ...SPLITS) && !first.form.join().includes('=>');
  if (text.op === 'element' && !isSplit) return { value: first, cases: [], isCut: true };
  const change = /^fn:(lower|upper)$/.exec(text.op)?.[1];
  if (!isSplit && !change && !CUTS.test(text.op)) return itself;
  const source = isSplit ? first.args[0] : first;
  const type = c.typeOf(source);
  if (!TEXTS.includes(type.name) || type.collation !== c.typeOf(text).collation) return itself;
  const whole = wholeOf(c, source);
  return change ? { ...whole, cases: [...whole.cases, change] } : { ...whole, isCut: true };
}
