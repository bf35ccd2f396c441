// Rows that outlive a statement, but not its transaction: one array for each column, kept by `argus_private.hold`.
// Nothing is written, so there is nothing to lock or vacuum.
import { literal } from '../../common/text.js';
import type { Type } from '../core/types.js';
import { storedType } from './columns.js';

export interface HeldArray {
  readonly name: string;
  readonly type: string;
}

/** The arrays of a row set: its packed columns, then its weights. */
export function arraysOf(name: string, columns: readonly Type[]): HeldArray[] {
  return [
    ...columns.map((type, i) => ({ name: `${name}_${i}`, type: `${storedType(type)}[]` })),
    { name: `${name}_w`, type: 'integer[]' },
  ];
}

export function holdSql({ name }: HeldArray, value: string): string {
  return `argus_private.hold(${literal(name)}, ${value})`;
}

export function heldSql({ name, type }: HeldArray): string {
  return `argus_private.held(${literal(name)}, CAST(NULL AS ${type}))`;
}

/** Holds some columns of packed rows, and returns the number of rows, their least weight, and their bytes. */
export function holdRowsSql(
  name: string,
  columns: readonly Type[],
  positions: readonly number[],
  rows: string,
): string {
  const arrays = arraysOf(name, columns);
  const kept = [...positions.map((at) => [`c${at}`, arrays[at]] as const), ['w', arrays[columns.length]] as const];
  return `SELECT _a.count, _a.least, ${kept.map(([column]) => `pg_column_size(_a.${column})`).join(' + ')} AS bytes,
      ${kept.map(([column, array]) => holdSql(array, `_a.${column}`)).join(', ')}
    FROM (SELECT CAST(count(*) AS integer) AS count, min(_x.w) AS least,
        ${kept.map(([column]) => `array_agg(_x.${column}) AS ${column}`).join(', ')}
      FROM (${rows}) AS _x) AS _a`;
}

export function releaseSql(name: string, columns: readonly Type[], positions: readonly number[]): string {
  const arrays = arraysOf(name, columns);
  return [...positions, columns.length].map((at) => `CLOSE ${arrays[at].name}`).join('; ');
}
