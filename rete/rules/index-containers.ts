// Files a test of an array, a jsonb value, a network or a range under what the value must hold or lie between.
// Arrays and jsonb are searched as the text that they print as. That is wrong for elements that can be equal and still
// print differently, such as 1.0 and 1.00, so only arrays of a few types are filed.
import { builtIn, FLOAT, INSTANTS, INTEGERS, TEXTS, TIMESTAMP, TIMESTAMPTZ } from '../core/types.js';
import { cast, type Expr, sql } from '../expr/expr.js';
import { all } from '../index/formula.js';
import type { OutlineTerm } from '../index/outline.js';
import type { Compilation } from '../plan/compilation.js';
import { boundTerm, comparesBytes, eachOf, type Found, numberOf, sidesOf } from './index-terms.js';
import { listText, NEEDLE_SHARE } from './index-text.js';

/** An operator read with the row's side on its left. */
interface Test {
  readonly op: string;
  readonly row: Expr;
  readonly fixed: Expr;
  readonly rowType: string;
  readonly fixedType: string;
}

const NETWORK_SHARE = 0.001;
const PRINTS_ONE_WAY = [INTEGERS, TEXTS, ['uuid'], ['date']];
const MIRRORED: Readonly<Partial<Record<string, string>>> = {
  '&&': '&&',
  '@>': '<@',
  '<@': '@>',
  '>>': '<<',
  '>>=': '<<=',
  'any:=': 'has',
};
const RANGE_OF: Readonly<Partial<Record<string, string>>> = {
  int4range: 'integer',
  int8range: 'bigint',
  numrange: 'numeric',
  daterange: 'date',
  tsrange: TIMESTAMP,
  tstzrange: TIMESTAMPTZ,
};

const elementOf = (type: string): string => type.replace(/\[\]$/, '');

function arrayTerm(c: Compilation, { op, row, fixed, rowType, fixedType }: Test): Found | undefined {
  const types = [rowType, fixedType].map(elementOf);
  const isFiled =
    ['has', '&&', '@>'].includes(op) &&
    rowType.endsWith('[]') &&
    PRINTS_ONE_WAY.some((family) => types.every((type) => family.includes(type))) &&
    [row, fixed].every((side) => comparesBytes(c, c.typeOf(side)));
  if (!isFiled) return undefined;
  const operand = op === 'has' ? cast(fixed, 'text') : eachOf(fixed, (element) => element);
  const feature = listText(row);
  return {
    outline: { kind: 'element', feature, operand, needsAll: op === '@>', share: NEEDLE_SHARE },
    subject: row,
    how: 'elements',
  };
}

function jsonTerm({ op, row, fixed, rowType }: Test): Found | undefined {
  if (rowType !== 'jsonb') return undefined;
  const found = (term: Omit<OutlineTerm, 'share'>): Found => ({
    outline: { ...term, share: NEEDLE_SHARE },
    subject: row,
    how: 'JSON',
  });
  const [feature, text] = [cast(row, 'text'), cast(fixed, 'text')];
  switch (op) {
    case '@>':
      return found({ kind: 'json', feature: row, operand: text });
    case '?':
      return found({ kind: 'json key', feature, operand: text });
    case '?|':
    case '?&':
      return found({ kind: 'json key', feature, operand: eachOf(fixed, (key) => key), needsAll: op === '?&' });
    case '@@':
      return found({ kind: 'json path', feature, operand: text });
    case '@?':
      // A path that is a comparison has a result, true or false, for every document.
      return found({ kind: 'json path', feature, operand: sql`regexp_replace(${text}, '^(strict )?[(].*', '$')` });
    default:
      return undefined;
  }
}

function networkTerm({ op, row, fixed, rowType }: Test): Found | undefined {
  if (!/^(any:)?<<=?$/.test(op) || !['inet', 'cidr'].includes(rowType)) return undefined;
  const ends = (network: Expr): Expr =>
    sql`encode(inet_send(network(${network})), 'hex') || ' ' || encode(inet_send(broadcast(${network})), 'hex')`;
  const operand = op.startsWith('any:') ? eachOf(fixed, ends) : ends(fixed);
  return {
    outline: { kind: 'network', feature: cast(row, 'inet'), operand, share: NETWORK_SHARE },
    subject: row,
    how: 'network',
  };
}

/** A range that holds or overlaps another starts no later than the other ends. An empty one is read as unbounded. */
function rangeTerm({ op, row, fixed, rowType, fixedType }: Test): Found | undefined {
  const [rowElement, fixedElement] = [rowType, fixedType].map((type) => RANGE_OF[type.replace('multi', '')]);
  const element = rowElement ?? fixedElement;
  if (!element || !['&&', '@>', '<@'].includes(op)) return undefined;
  const end = (value: Expr, isRange: unknown, side: 'lower' | 'upper'): Expr => {
    const number = numberOf(isRange ? sql`${side}(${value})` : value, builtIn(element));
    const type = INSTANTS.includes(element) ? FLOAT : 'numeric';
    return isRange ? sql`coalesce(${cast(number, type)}, '${side === 'lower' ? '-' : ''}Infinity')` : number;
  };
  const outline = all([
    boundTerm('high', end(row, rowElement, 'lower'), end(fixed, fixedElement, 'upper')),
    boundTerm('low', end(row, rowElement, 'upper'), end(fixed, fixedElement, 'lower')),
  ]);
  return { outline, subject: row, how: 'range' };
}

export function containerTerm(c: Compilation, condition: Expr): Found | undefined {
  const sides = sidesOf(condition);
  const op = sides && condition.kind === 'call' && (sides.isMirrored ? MIRRORED[condition.op] : condition.op);
  if (!op || !/^(has|&&|@>|<@|\?[|&]?|@[@?]|(any:)?<<=?)$/.test(op)) return undefined;
  const { row, fixed } = sides;
  const test = { op, row, fixed, rowType: c.typeOf(row).name, fixedType: c.typeOf(fixed).name };
  return arrayTerm(c, test) ?? jsonTerm(test) ?? networkTerm(test) ?? rangeTerm(test);
}
