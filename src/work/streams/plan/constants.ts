// The constants of a call, which PostgreSQL evaluates: its options and the sizes of its window.
import pg from 'pg';
import { type Aggregate, BadCall, type Option, type OptionValue } from '../../../../mining/core/aggregate.js';
import type { Over } from '../../../../mining/language/over.js';
import type { Owner } from '../core/owner.js';
import type { Stage } from '../core/plan.js';
import { isNumeric, MOMENT, type Probe } from './probe.js';

const WANTED = {
  number: 'number',
  integer: 'whole number',
  text: 'text',
  boolean: 'true or false',
  interval: "interval, such as '15 minutes'",
};

export async function constant(
  owner: Owner,
  what: string,
  expression: string,
  type: Option['type'],
): Promise<OptionValue> {
  const value = `CAST((${expression}) AS ${type === 'number' || type === 'integer' ? 'float8' : type})`;
  const parts =
    type === 'interval'
      ? `extract(epoch FROM ${value}) * 1000, extract(year FROM ${value}) <> 0 OR extract(month FROM ${value}) <> 0`
      : value;
  const [[result, hasMonths]] = await owner
    .select<[OptionValue, boolean?]>(`SELECT jsonb_build_array(${parts})`)
    .catch((error: unknown) => {
      if (!(error instanceof pg.DatabaseError) || !/^(22|42)/.test(error.code ?? '')) throw error;
      throw new BadCall(`${what} must be a constant ${WANTED[type]}: ${error.message}`);
    });
  if (hasMonths) throw new BadCall(`${what} has months or years, whose length varies; give it in days`);
  return result;
}

export async function optionsOf(
  owner: Owner,
  { name, options: declared = {} }: Aggregate,
  given: Readonly<Record<string, string>>,
): Promise<Record<string, OptionValue>> {
  const options: [string, OptionValue][] = [];
  for (const [option, expression] of Object.entries(given)) {
    options.push([
      option,
      Object.hasOwn(declared, option)
        ? await constant(owner, `the option "${option}" of ${name}`, expression, declared[option].type)
        : null,
    ]);
  }
  return Object.fromEntries(options);
}

/** A window with no bound takes its unit from its SLIDE. */
async function isInTime(owner: Owner, { frame, preceding, slide }: Over): Promise<boolean> {
  if (preceding !== null || slide === null) return frame === 'range' && preceding !== null;
  return frame === null ? !isNumeric((await owner.typesOf(`SELECT (${slide})`, 1))[0]) : frame === 'range';
}

export async function windowFor(owner: Owner, probe: Probe, over: Over): Promise<Stage['window']> {
  const unit = (await isInTime(owner, over)) ? 'time' : 'rows';
  const clock =
    over.order.length === 1 && !/desc/i.test(over.order[0].direction)
      ? probe.valueOf(over.order[0].expression).type
      : undefined;
  if (unit === 'time' && !(clock && (isNumeric(clock) || MOMENT.test(clock.stored))))
    throw new BadCall('a window in time needs ORDER BY one rising timestamp, date or number');
  const type = unit === 'rows' ? 'integer' : clock && isNumeric(clock) ? 'number' : 'interval';
  const sizeOf = async (what: string, expression: string | null, mayBeZero: boolean): Promise<number | null> => {
    if (expression === null) return null;
    const size = await constant(owner, what, expression, type);
    if (
      typeof size === 'number' &&
      (mayBeZero ? size >= 0 : size > 0) &&
      (type !== 'integer' || Number.isSafeInteger(size))
    )
      return size;
    throw new BadCall(`${what} is ${expression}, but must be a ${mayBeZero ? 'zero or ' : ''}positive ${WANTED[type]}`);
  };
  const preceding = await sizeOf(`the size of a ${over.frame?.toUpperCase()} window`, over.preceding, true);
  const slide = await sizeOf(`the SLIDE of a window in ${unit}`, over.slide, false);
  if (unit === 'time' && preceding === 0 && slide !== null)
    throw new BadCall('a window of no length holds no rows when a slide ends; give RANGE at least the length of SLIDE');
  return { unit, slide, size: preceding !== null && unit === 'rows' ? preceding + 1 : preceding };
}
