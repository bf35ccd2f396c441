// PostgreSQL's own aggregates, as expressions over parts that the engine keeps.
// PostgreSQL does the last division, so the digits are its own.
import { identifier } from '../../../../common/text.js';
import { BadCall } from '../../../../mining/core/aggregate.js';
import { parseSqlAggregate } from '../../../../mining/language/window-aggregate.js';
import type { WindowCall } from '../../../../mining/language/window-call.js';
import { STATISTICS } from '../../../../mining/standard/moments.js';
import { queries } from '../../../database/queries.js';
import { INTEGER, type Owner } from '../core/owner.js';
import type { Input, Stage } from '../core/plan.js';
import { constant } from './constants.js';
import { FLOAT, inputOf, isNumeric, type Value } from './probe.js';

/** Adds a part to the plan, and returns the SQL of its result. */
export type AddPart = (
  name: string,
  inputs: readonly Input[],
  type: string,
  more?: Partial<Pick<Stage, 'options' | 'window' | 'sql'>>,
) => string;

const ALIASES = new Map([
  ['variance', 'var_samp'],
  ['stddev', 'stddev_samp'],
  ['every', 'bool_and'],
]);
/** Their result so far can stand for all the rows before. */
const FOLDS = /^(min|max|sum|bit_(and|or|xor))$/;
const OF_TWO = /^(corr$|covar_|regr_)/;

const text = (value: Value): Input => inputOf(value, 'text') as Input;
const number = (value: Value): Input => inputOf(value, 'number') as Input;

function exact(name: string, value: Value, add: AddPart): string {
  const sum = add(
    'exact_sum',
    [text(value)],
    name === 'sum' && INTEGER.test(value.type.stored) && value.type.stored !== 'bigint' ? 'bigint' : 'numeric',
  );
  if (name === 'sum') return sum;
  const n = add('count', [text(value)], 'numeric');
  if (name === 'avg') return `${sum} / ${n}`;
  const [spread, divisor] = [
    `(${n} * ${add('exact_sum', [text(value)], 'numeric', { options: { squares: true } })} - ${sum} * ${sum})`,
    `(${n} * (${n} - ${name.endsWith('samp') ? 1 : 0}))`,
  ];
  const variance = `${spread} / ${divisor}`;
  const result = name.startsWith('var')
    ? variance
    : `round(sqrt(round(${variance}, scale(${variance}) + 20)), scale(${variance}))`;
  return `CASE WHEN ${divisor} = 0 THEN NULL WHEN ${spread} = 'NaN' THEN 'NaN'
    WHEN ${spread} <= 0 THEN 0 ELSE ${result} END`;
}

function incremental(
  name: string,
  values: readonly Value[],
  window: Stage['window'],
  add: AddPart,
): string | undefined {
  const [value] = values;
  if ((name === 'count' && values.length <= 1) || (name === 'regr_count' && values.length === 2))
    return add('count', values.map(text), 'bigint');
  if (name === 'row_number' && values.length === 0)
    return add('count', [], 'bigint', { window: { ...window, size: null } });
  if (
    Object.hasOwn(STATISTICS, name) &&
    values.length === (OF_TWO.test(name) ? 2 : 1) &&
    values.every(({ type }) => isNumeric(type))
  ) {
    if (values.length === 1 && !FLOAT.test(value.type.stored)) return exact(name, value, add);
    return add('moments', values.map(number), name === 'sum' ? value.type.stored : 'float8', {
      options: { statistic: name },
    });
  }
  if (values.length !== 1) return undefined;
  if (name === 'first_value' || name === 'last_value') return add(name, [text(value)], value.type.name);
  const place = /^m(in|ax)$/.test(name)
    ? inputOf(value, 'time')
    : /^bool_(and|or)$/.test(name) && value.type.stored === 'boolean'
      ? number(value)
      : undefined;
  return (
    place &&
    add('extreme', [text(value), place], value.type.stored, {
      options: { sign: /max|or$/.test(name) ? 1 : -1, exact: /^(bigint|numeric)$/.test(value.type.stored) },
    })
  );
}

async function lag(
  owner: Owner,
  call: WindowCall,
  [value, , fallback]: readonly Value[],
  add: AddPart,
): Promise<string> {
  const offset = call.positional[1]
    ? await constant(owner, 'the offset of lag', call.positional[1].expression, 'integer')
    : 1;
  if (!Number.isInteger(offset) || (offset as number) < 0)
    throw new BadCall('the offset of lag must be a whole number, and not negative');
  const found = add('lag', [text(value)], 'text[]', { options: { offset } });
  // A quoted constant or NULL arrives as text, and means a value of the first argument's type.
  const otherwise = fallback
    ? add('last_value', [text(fallback)], (fallback.type.name === 'text' ? value : fallback).type.name)
    : 'NULL';
  return `CASE WHEN ${found} IS NULL THEN ${otherwise} ELSE CAST((${found})[1] AS ${value.type.name}) END`;
}

/** Only PostgreSQL knows how to compare or add values of any type, so this is an aggregate in SQL. */
async function fold(owner: Owner, name: string, value: Value, add: AddPart): Promise<string> {
  const [{ name: type }] = await owner.typesOf(`SELECT pg_catalog.${name}(CAST(NULL AS ${value.type.name}))`, 1);
  const sql = parseSqlAggregate(`AGGREGATE _fold(val ${type}): ${type} {
    TABLE state (kept ${type});
    INITIALIZE: { INSERT INTO state VALUES (val) }
    ITERATE: { UPDATE state SET kept = (
      SELECT pg_catalog.${name}(x${value.type.collate}) FROM (VALUES (kept), (val)) AS pair (x)) } }`);
  return add(name, [text(value)], type, { sql });
}

export async function lowerStandard(
  owner: Owner,
  call: WindowCall,
  values: readonly Value[],
  window: Stage['window'],
  add: AddPart,
): Promise<string> {
  const { qualifier, name, distinct } = call;
  const isBuiltIn = (qualifier ?? 'pg_catalog') === 'pg_catalog' && !distinct && Object.keys(call.named).length === 0;
  if (isBuiltIn && name === 'lag' && values.length >= 1 && values.length <= 3) return lag(owner, call, values, add);
  const lowered = isBuiltIn ? incremental(ALIASES.get(name) ?? name, values, window, add) : undefined;
  if (lowered) return lowered;

  const functions = await queries(owner.client)
    .selectFrom('pg_proc')
    .select('prokind')
    .where('proname', '=', name)
    .execute();
  const kinds = functions.map(({ prokind }) => prokind);
  const written = qualifier === null ? name : `${qualifier}.${name}`;
  if (kinds.includes('w'))
    throw new BadCall(
      `${name} cannot be used in a stream; of PostgreSQL's window functions, it has row_number, lag, ` +
        `first_value and last_value`,
    );
  if (!kinds.includes('a'))
    throw new BadCall(
      `there is no ${qualifier === null ? 'aggregate' : 'model task or aggregate'} named "${written}"; ` +
        `docs/streams.md lists the built-in ones`,
    );
  if (Object.keys(call.named).length > 0) throw new BadCall(`${name} has no options`);
  if (window.size === null) {
    if (isBuiltIn && FOLDS.test(name) && values.length === 1) return fold(owner, name, values[0], add);
    throw new BadCall(
      `${name}(${distinct ? 'DISTINCT ' : ''}${values.map(({ type }) => type.name).join(', ')}) needs all the ` +
        `rows of its window; bound that with ROWS or RANGE`,
    );
  }
  const args = values.map(({ type }, i) => `CAST(_e.item ->> ${i} AS ${type.name})${type.collate}`).join(', ') || '*';
  const callee = [qualifier ?? [], name].flat().map(identifier).join('.');
  return (
    `SELECT ${callee}(${distinct ? 'DISTINCT ' : ''}${args}) ` +
    `FROM jsonb_array_elements(${add('rows', values.map(text), 'jsonb')}) AS _e (item)`
  );
}
