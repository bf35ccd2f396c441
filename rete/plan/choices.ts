// Splits a condition on the values in it that are one of a few: CASE, coalesce, a boolean as a number, and functions
// that give 0 or NULL unless they find something. Each alternative is put in the value's place, so PostgreSQL itself
// works out which of them pass: `coalesce(x, '') LIKE p` needs `x LIKE p OR '' LIKE p`, and a sum of scores needs the
// terms that can reach its threshold.
import { sortBy, uniqueBy } from '../../common/collections.js';
import { TEXTS } from '../core/types.js';
import { partsOfCase } from '../expr/case.js';
import {
  and,
  call,
  type Call,
  columnsOf,
  constant,
  type Expr,
  isCall,
  isNull,
  keyOf,
  NULL,
  nullOf,
  or,
  rewrite,
  sizeOf,
  sql,
} from '../expr/expr.js';
import { isSafe } from '../expr/safety.js';
import { isNotTrue, strictParts, testOf } from '../expr/truth.js';
import type { Compilation } from './compilation.js';

interface Alternative {
  /** These hold in the rows that take it. */
  readonly when: readonly Expr[];
  /** So do these, which are seldom worth testing. */
  readonly also?: readonly Expr[];
  /** Absent if it is not known. */
  readonly value?: Expr;
}

interface Choice {
  readonly part: Expr;
  readonly alternatives: readonly Alternative[];
}

const MAX_COMBINATIONS = 64;
/** Saying when an ELSE is taken repeats the other arms, so it is done only for a small CASE. */
const MAX_REPEATED_SIZE = 40;
const ZERO = constant(0, 'integer');
const NO_NUMBER = nullOf('integer');
/** Where each takes its flags, and the place to start at. */
const SEARCHES: Readonly<Partial<Record<string, { flags: number; start?: number; missing: readonly Expr[] }>>> = {
  'fn:regexp_count': { flags: 3, start: 2, missing: [ZERO, NO_NUMBER] },
  'fn:regexp_instr': { flags: 5, start: 2, missing: [ZERO, NO_NUMBER] },
  'fn:regexp_substr': { flags: 4, start: 2, missing: [nullOf('text')] },
  'fn:regexp_match': { flags: 2, missing: [nullOf('text[]')] },
  'fn:substring': { flags: 2, missing: [nullOf('text')] },
};

const isKnown = (value: Expr): boolean => columnsOf(value).length === 0;

function found(when: Expr, missing: readonly Expr[]): Alternative[] {
  return [{ when: [when] }, ...missing.map((value) => ({ when: [], value }))];
}

/** `array_position` finds NULL too, and compares as the type does. */
function amongElements(c: Compilation, [array, sought]: readonly Expr[]): Expr | undefined {
  const { name, origin } = c.typeOf(sought);
  if (!['built-in', 'enum'].includes(origin) || c.typeOf(array).name !== `${name}[]`) return undefined;
  const findsNull = and([isNull(sought), ...(isKnown(array) ? [sql`(array_position(${array}, NULL) > 0)`] : [])]);
  return or([call('any:=')`(${sought} = ANY (${array}))`, findsNull]);
}

/** Unless `isLastResort`, values that are worth filing for themselves are left whole. */
function searchIn(c: Compilation, { op, args, form }: Call, isLastResort: boolean): Alternative[] | undefined {
  if (form.join().includes('=>')) return undefined;
  const isOfTexts = (): boolean => args.slice(0, 2).every((arg) => TEXTS.includes(c.typeOf(arg).name));
  const [first, second] = args;
  if (op === 'tally') return found(second, [constant(0, 'bigint')]);
  if (op === 'fn:strpos' || op === 'fn:position')
    return isOfTexts() ? found(call('contains')`(strpos(${first}, ${second}) > 0)`, [ZERO, NO_NUMBER]) : undefined;
  if (op === 'fn:array_position' && (isLastResort || !isKnown(first))) {
    const among = amongElements(c, args);
    return among && found(among, [NO_NUMBER]);
  }
  if (op === 'fn:cardinality' && isCall(first, 'fn:array_positions')) {
    const among = amongElements(c, first.args);
    return among && found(among, [ZERO, NO_NUMBER]);
  }
  const search = SEARCHES[op];
  if (!search || (search.missing.length === 1 && !isLastResort)) return undefined;
  if ((op === 'fn:substring' && args.length !== 2) || !isOfTexts()) return undefined;
  const given = [first, second, ...args.slice(search.flags, search.flags + 1)];
  const start = search.start === undefined ? undefined : args.at(search.start);
  const matches = call('matches')`(regexp_match(${given}) IS NOT NULL)`;
  return found(start ? or([matches, sql`(${start} <> 1)`]) : matches, search.missing);
}

function writtenAlternatives(expr: Expr): Required<Alternative>[] | undefined {
  if (isCall(expr, 'coalesce'))
    return expr.args.map((value, i) => ({ when: [], also: i > 0 ? [isNull(expr.args[0])] : [], value }));
  const parts = partsOfCase(expr);
  return (
    parts && [
      ...parts.arms.map(({ when, value }) => ({ when: [when], also: [], value })),
      { when: [], also: parts.arms.map(({ when }) => isNotTrue(when)), value: parts.otherwise },
    ]
  );
}

function alternativesOf(c: Compilation, expr: Call, isLastResort: boolean): Alternative[] | undefined {
  const [first] = expr.args;
  if (expr.op === 'cast:integer' && c.typeOf(first).name === 'boolean')
    return [
      { when: [first], value: constant(1, 'integer') },
      { when: [], also: [isNotTrue(first)], value: ZERO },
      ...(isCall(first, 'test') ? [] : [{ when: [isNull(first)], value: NO_NUMBER }]),
    ];
  const written = writtenAlternatives(expr);
  if (!written) return searchIn(c, expr, isLastResort);
  // A value that can fail needs its guard, and one of another type or collation would be compared differently.
  if (!written.slice(expr.op === 'coalesce' ? 1 : 0).every(({ value }) => isSafe(value))) return undefined;
  const types = written.map(({ value }) => c.typeOf(value));
  if (types.some(({ name, collation }) => name !== types[0].name || collation)) return undefined;
  return written.flatMap((outer): Alternative | Alternative[] => {
    const inner = outer.value.kind === 'call' ? alternativesOf(c, outer.value, false) : undefined;
    return inner?.map((each) => ({ ...each, when: [...outer.when, ...each.when] })) ?? outer;
  });
}

/** The outermost choices, if nothing else in the condition reads the row. */
function choicesIn(c: Compilation, condition: Call, isLastResort: boolean): Choice[] {
  const isOfTruth = condition.op === 'not' || /TRUE|FALSE/.test(testOf(condition) ?? '');
  const truth = isOfTruth ? condition.args[0] : condition;
  const ofTruth = writtenAlternatives(truth);
  if (ofTruth) return [{ part: truth, alternatives: ofTruth }];
  const strict = new Set(strictParts(condition));
  const choices: Choice[] = [];
  const rest = rewrite(condition, (part) => {
    if (part.kind !== 'call' || isKnown(part)) return part;
    const all = alternativesOf(c, part, isLastResort);
    if (!all) return isCall(part, 'case', 'coalesce', 'and', 'or', 'exists', 'element', 'member') ? part : undefined;
    choices.push({ part, alternatives: all.filter(({ value }) => value !== NO_NUMBER || !strict.has(part)) });
    return NULL;
  });
  return isKnown(rest) ? uniqueBy(choices, ({ part }) => keyOf(part)) : [];
}

function put(condition: Expr, part: Expr, value: Expr): Expr {
  return rewrite(condition, (each) => (keyOf(each) === keyOf(part) ? value : undefined));
}

function split(condition: Expr, choices: readonly Choice[], isExact: boolean): Expr {
  if (choices.length === 0) return condition;
  const [{ part, alternatives }, ...others] = choices;
  return or(
    alternatives.map(({ when, also = [], value }) =>
      and([...(value ? [split(put(condition, part, value), others, isExact)] : []), ...when, ...(isExact ? also : [])]),
    ),
  );
}

/** Either some choice goes another way than its usual one, or the condition holds with all the usual values. */
function anyUnusual(condition: Expr, choices: readonly Choice[]): Expr | undefined {
  const unusual: Expr[] = [];
  let usual = condition;
  for (const { part, alternatives } of choices) {
    const [only, another] = alternatives.filter(({ when }) => when.length === 0);
    if (!only?.value || another) return undefined;
    usual = put(usual, part, only.value);
    unusual.push(...alternatives.filter((each) => each !== only).map(({ when }) => and(when)));
  }
  return or([usual, ...unusual]);
}

/** A condition that holds wherever this one does. */
export function splitOnChoices(c: Compilation, condition: Expr, isLastResort: boolean): Expr | undefined {
  const choices = condition.kind === 'call' ? choicesIn(c, condition, isLastResort) : [];
  if (choices.length === 0) return undefined;
  if (choices.length === 1) return split(condition, choices, sizeOf(choices[0].part) <= MAX_REPEATED_SIZE);
  if (choices.some(({ alternatives }) => alternatives.some(({ value }) => value && !isKnown(value)))) return undefined;
  if (choices.reduce((all, { alternatives }) => all * alternatives.length, 1) > MAX_COMBINATIONS)
    return anyUnusual(condition, choices);
  // The later ones are written out most often.
  const largestFirst = sortBy(choices, ({ part }) => -sizeOf(part));
  return split(condition, largestFirst, false);
}
