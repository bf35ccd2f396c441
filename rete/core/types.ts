/** What the compiler needs to know about a PostgreSQL type. Domains appear as their base type. */
export interface Type {
  /** As `format_type` prints it, with no modifier. */
  readonly name: string;
  readonly origin: 'built-in' | 'enum' | 'user' | 'pseudo';
  readonly hashable: boolean;
  /** A numeric whose values all have one scale. */
  readonly fixedScale?: boolean;
  /** For a base type that is not built in: its `=` as `operatorName` spells it, or '' if it has none. */
  readonly equality?: string;
  /** Set when it is not the database's default. */
  readonly collation?: string;
}

export const TIMESTAMP = 'timestamp without time zone';
export const TIMESTAMPTZ = 'timestamp with time zone';
export const FLOAT = 'double precision';

export const INTEGERS: readonly string[] = ['smallint', 'integer', 'bigint'];
export const FLOATS: readonly string[] = ['real', FLOAT];
export const NUMBERS: readonly string[] = [...INTEGERS, 'numeric', ...FLOATS];
export const INSTANTS: readonly string[] = ['date', TIMESTAMP, TIMESTAMPTZ];
export const TEXTS: readonly string[] = ['character varying', 'text'];

export function builtIn(name: string): Type {
  return { name, origin: 'built-in', hashable: true };
}

/** Whether values that compare equal cannot be told apart. It is not so for 1.0 and 1.00, or '1 day' and '24 hours'. */
export function equalMeansIdentical(type: Type): boolean {
  if (type.collation) return false;
  const exact = [...INTEGERS, ...INSTANTS, ...TEXTS, 'boolean', 'uuid', 'bytea'];
  return type.origin === 'enum' || type.fixedScale === true || exact.includes(type.name);
}

/** The type in which values of two types are compared, where casting both to it keeps the comparison's answer. */
export function comparedAs(a: Type, b: Type): Type | undefined {
  if (a.collation !== b.collation) return undefined;
  if (a.name === b.name) return a;
  const family = [INTEGERS, FLOATS, INSTANTS, TEXTS].find((names) => names.includes(a.name) && names.includes(b.name));
  return family && (family.indexOf(a.name) > family.indexOf(b.name) ? a : b);
}
