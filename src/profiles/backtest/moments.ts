import { identifier } from '../../../common/text.js';
import { decoder } from '../../../values/value.js';
import { type Client, rowsOf } from '../../database/database.js';
import type { TimeColumn } from './history.js';
import type { BacktestOptions } from './types.js';

/** A point at which the replay looks at the result. Times are ISO 8601. */
export interface Moment {
  readonly day: string;
  /** The rows before this have arrived. */
  readonly end: string;
  /**
   * What `now()` gives: just before `end`, so that it is still the same day.
   * Today, it goes no further than the present.
   */
  readonly clock: string;
}

const MAX_MOMENTS = 200_000;
const decodeInstant = decoder({ name: 'timestamp with time zone' });

/** Its clock, as a pattern holds times. That is exact within some 280 years of 1970. */
export function microseconds({ clock }: Moment): number {
  const exact = decodeInstant(clock);
  return typeof exact === 'number' ? exact : Date.parse(clock) * 1000;
}

/** Written so that an index on the column can answer it. */
function extreme(times: readonly TimeColumn[], of: 'min' | 'max'): string {
  const each = times.map(
    ({ relation, column }) =>
      `(SELECT ${of}(${identifier(column.name)})::date FROM ${relation.name}
        WHERE isfinite(${identifier(column.name)}))`,
  );
  return `${of === 'min' ? 'least' : 'greatest'}(${each.join(', ')})`;
}

/**
 * The first moment is the start of the first day: what matches then is not raised.
 * There are none if the tables are empty.
 */
export async function listMoments(
  client: Client,
  times: readonly TimeColumn[],
  { from, to, step = '1 day' }: BacktestOptions,
): Promise<Moment[]> {
  const odd = [from, to].find((day) => day !== undefined && !/^\d{4}-\d\d-\d\d$/.test(day));
  if (odd !== undefined) throw new Error(`${JSON.stringify(odd)} is not a day. Write it as YYYY-MM-DD.`);
  const [{ first, last, days, seconds }] = await rowsOf<{
    first: string;
    last: string;
    days: number | null;
    seconds: number;
  }>(
    client,
    `
    SELECT to_char(first, 'YYYY-MM-DD') AS first, to_char(last, 'YYYY-MM-DD') AS last, last - first + 1 AS days,
           extract(epoch FROM $3::interval)::float8 AS seconds
    FROM (SELECT coalesce($1::date, ${extreme(times, 'min')}) AS first,
            coalesce($2::date, ${extreme(times, 'max')}) AS last OFFSET 0) AS span`,
    [from, to, step],
  );
  if (seconds < 1 || seconds > 86_400) throw new Error(`The step is ${step}. Give one from a second to a day.`);
  if (days === null) return [];
  if (days < 1) throw new Error(`The first day, ${first}, is after the last, ${last}. Change "from" or "to".`);
  if (days * Math.ceil(86_400 / seconds) > MAX_MOMENTS) {
    throw new Error(
      `From ${first} to ${last} is more than ${MAX_MOMENTS} steps of ${step}. Narrow it with "from" and "to", ` +
        `or take longer steps.`,
    );
  }
  return rowsOf(
    client,
    `
    SELECT to_char(day, 'YYYY-MM-DD') AS day, to_json(at) AS end,
           to_json(least(at - interval '1 microsecond', CASE WHEN day = current_date THEN now() END)) AS clock
    FROM generate_series(-1, $2::integer - 1) AS n, LATERAL (SELECT $1::date + n AS day) AS d,
      LATERAL (SELECT (day + 1)::timestamptz AS at
               UNION SELECT at FROM generate_series(day::timestamptz + $3::interval, (day + 1)::timestamptz,
                 $3::interval) AS at WHERE n >= 0 AND $3::interval < '1 day') AS steps
    ORDER BY at, n`,
    [first, days, step],
  );
}
