// Files a test of an array, a jsonb value, a network or a range under what the value must hold or lie between.
// Arrays and jsonb are searched as the text that they print as. That is wrong for elements that can be equal and still
// print differently, such as 1.0 and 1.00, so only arrays of a few types are filed.
import { builtIn, FLOAT, INSTANTS, INTEGERS, TEXTS, TIMESTAMP, TIMESTAMPTZ } from '../core/types.js';
import { isComparison, oriented } from '../expr/comparison.js';
import { elementOf } from '../expr/element.js';
import { cast, type Expr, isCall, sql } from '../expr/expr.js';
import { all } from '../index/formula.js';
import type { OutlineTerm } from '../index/outline.js';
import type { Compilation } from '../plan/compilation.js';
import { documentOf } from '../plan/pieces.js';
import { boundTerm, comparesBytes, eachOf, type Found, isFixed, isRowSide, numberOf, sidesOf } from './index-terms.js';
import { listText, NEEDLE_SHARE, withWhole } from './index-text.js';

/** An operator read with the row's side on its left. */
interface Test {
  readonly op: string;
  readonly row: Expr;
  readonly fixed: Expr;
  readonly rowType: string;
  readonly fixedType: string;
}

const NETWORK_SHARE = 0.001;
const NETWORKS = ['inet', 'cidr'];
const PRINTS_ONE_WAY = [INTEGERS, TEXTS, ['uuid'], ['date']];
const MIRRORED: Readonly<Partial<Record<string, string>>> = {
  '=': '=',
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

const elementType = (type: string): string => type.replace(/\[\]$/, '');

function arrayTerm(c: Compilation, { op, row, fixed, rowType, fixedType }: Test): Found | undefined {
  const types = [rowType, fixedType].map(elementType);
  const isFiled =
    ['has', '&&', '@>'].includes(op) &&
    rowType.endsWith('[]') &&
    PRINTS_ONE_WAY.some((family) => types.every((type) => family.includes(type))) &&
    [row, fixed].every((side) => comparesBytes(c, c.typeOf(side)));
  if (!isFiled) return undefined;
  const operand = op === 'has' ? cast(fixed, 'text') : eachOf(fixed, (element) => element);
  const term = {
    kind: 'element' as const,
    feature: listText(row),
    operand,
    needsAll: op === '@>',
    share: NEEDLE_SHARE,
  };
  const isSplit = isCall(row, 'fn:string_to_array', 'fn:regexp_split_to_array');
  return { outline: isSplit ? withWhole(c, elementOf(row), term) : term, subject: row, how: 'elements' };
}

function jsonTerm({ op, row, fixed, rowType }: Test): Found | undefined {
  if (rowType !== 'jsonb') return undefined;
  const found = (term: Omit<OutlineTerm, 'share'>): Found => ({
    outline: { ...term, share: NEEDLE_SHARE },
    subject: row,
    how: 'JSON',
  });
  const document = documentOf(row);
  const [feature, text] = [cast(document ?? row, 'text'), cast(fixed, 'text')];
  // What some member holds is somewhere in its document, as it would be in an array.
  if (document && (op === '@>' || op === '='))
    return found({ kind: 'json', feature: document, operand: sql`('[' || ${text} || ']')` });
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
      // A path that is a predicate has a result, true or false, for every document.
      return found({
        kind: 'json path',
        feature,
        operand: sql`regexp_replace(${text}, '^(strict )?([(!]|exists).*', '$')`,
      });
    default:
      return undefined;
  }
}

const hexOf = (address: Expr): Expr => sql`encode(inet_send(${address}), 'hex')`;
const between = (low: Expr, high: Expr): Expr => sql`(${hexOf(low)} || ' ' || ${hexOf(high)})`;
const ends = (network: Expr): Expr => between(sql`network(${network})`, sql`broadcast(${network})`);

function networkTerm({ op, row, fixed, rowType }: Test): Found | undefined {
  if (!/^(any:)?<<=?$/.test(op) || !NETWORKS.includes(rowType)) return undefined;
  const operand = op.startsWith('any:') ? eachOf(fixed, ends) : ends(fixed);
  return {
    outline: { kind: 'network', feature: cast(row, 'inet'), operand, share: NETWORK_SHARE },
    subject: row,
    how: 'network',
  };
}

/** Addresses are ordered by their networks first. One bound seldom comes without the other. */
function addressBound(c: Compilation, condition: Expr): Found | undefined {
  const found = oriented(condition, isRowSide, isFixed);
  if (!found || !/^[<>]=?$/.test(found.op) || !NETWORKS.includes(c.typeOf(found.left).name)) return undefined;
  const operand = found.op.startsWith('>')
    ? between(sql`network(${found.right})`, sql`broadcast('::/0')`)
    : between(sql`inet '0.0.0.0'`, sql`broadcast(${found.right})`);
  const feature = cast(sql`network(${found.left})`, 'inet');
  return {
    outline: { kind: 'network', feature, operand, share: 10 * NETWORK_SHARE },
    subject: found.left,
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

/** A test of some element for equality is one of its array. */
function ofElement(op: string, row: Expr): { op: string; row: Expr } {
  const listed = op === '=' ? 'has' : op === 'any:=' ? '&&' : undefined;
  return listed && isCall(row, 'element') ? { op: listed, row: row.args[0] } : { op, row };
}

export function containerTerm(c: Compilation, condition: Expr): Found | undefined {
  const sides = sidesOf(condition);
  if (!sides || condition.kind !== 'call') return undefined;
  if (isComparison(condition.op) && condition.op !== '=') return addressBound(c, condition);
  const { op, row } = ofElement((sides.isMirrored ? MIRRORED[condition.op] : condition.op) ?? '', sides.row);
  if (!/^(has|&&|@>|<@|\?[|&]?|@[@?]|(any:)?<<=?)$/.test(op) && !(op === '=' && documentOf(row))) return undefined;
  const { fixed } = sides;
  const test = { op, row, fixed, rowType: c.typeOf(row).name, fixedType: c.typeOf(fixed).name };
  return arrayTerm(c, test) ?? jsonTerm(test) ?? networkTerm(test) ?? rangeTerm(test);
}
