import type { Node, TypeName } from '@pgsql/types';
import { arrayText } from '../../common/text.js';
import { Inseparable } from '../core/errors.js';
import { FLOAT } from '../core/types.js';
import { cast, constant, type Expr, FALSE, TRUE } from '../expr/expr.js';
import type { Analyzer } from './scope.js';
import { deparse, findNodes, namesOf } from './syntax.js';

const SPELLED: Readonly<Partial<Record<string, string>>> = {
  int4: 'integer',
  int8: 'bigint',
  int2: 'smallint',
  float8: FLOAT,
};
const WIDER: Readonly<Partial<Record<string, readonly string[]>>> = {
  integer: ['bigint', 'numeric', FLOAT],
  numeric: [FLOAT],
  'varchar[]': ['text[]'],
};

/** Refuses parameters where the plan needs to know the value. */
export function requireFixed(tree: unknown): void {
  const params = findNodes([tree], (node) => 'ParamRef' in node).flatMap((node) =>
    'ParamRef' in node ? [(node.ParamRef.number ?? 0) - 1] : [],
  );
  if (params.length > 0) throw new Inseparable(params);
}

export function typeText(type: TypeName): string {
  requireFixed(type);
  const spelled = type.arrayBounds ? undefined : SPELLED[namesOf(type.names).join('.').replace('pg_catalog.', '')];
  return spelled ?? deparse({ TypeName: type });
}

/** A number or a parameter. A string takes the type of the cast around it, and has none without one. */
export function literalOf({ paramKinds }: Analyzer, node: Node, castTo?: string): Expr | undefined {
  if ('ParamRef' in node) {
    const index = (node.ParamRef.number ?? 0) - 1;
    return { kind: 'param', index, type: paramKinds[index] === 'string' ? (castTo ?? 'text') : paramKinds[index] };
  }
  if (!('A_Const' in node)) return undefined;
  const { ival, fval, sval, boolval } = node.A_Const;
  if (boolval) return boolval.boolval ? TRUE : FALSE;
  if (ival) return constant(ival.ival ?? 0, 'integer');
  if (fval) return constant(fval.fval ?? '0', 'numeric');
  return sval && castTo ? constant(sval.sval ?? '', castTo) : undefined;
}

/** A cast, dropped where it only widens a literal, so that rules and the predicate index see the literal. */
export function castLiteral(value: Expr, type: string): Expr {
  const isLiteral = value.kind === 'constant' || value.kind === 'param';
  return isLiteral && (value.type === type || WIDER[value.type]?.includes(type))
    ? { ...value, type }
    : cast(value, type);
}

/** `ARRAY[...]` of literals as one literal, so that an IN list of any length is one parameter. */
export function arrayLiteral({ c }: Analyzer, elements: readonly Expr[]): Expr | undefined {
  const [first] = elements;
  const types = new Set(elements.map((element) => ('type' in element ? element.type : undefined)));
  if (types.size !== 1 || !('type' in first) || first.type.endsWith(']') || first.type === 'box') return undefined;
  const vectors = elements.map((element) => c.valuesOf(element) ?? []);
  return c.literalOf(
    vectors[0].map((_, member) => arrayText(vectors.map((vector) => vector[member]))),
    `${first.type}[]`,
  );
}

export function fixedNumber(node: Node | undefined): number | null | undefined {
  requireFixed(node);
  if (node && 'TypeCast' in node) return fixedNumber(node.TypeCast.arg);
  if (!node || !('A_Const' in node)) return undefined;
  const { ival, sval, isnull } = node.A_Const;
  if (isnull) return null;
  if (ival) return ival.ival ?? 0;
  return /^-?\d+$/.test(sval?.sval ?? '') ? Number(sval?.sval) : undefined;
}
