// Items arrive as PostgreSQL prints them, but it counts 1.0 and 1.00, or 0 and -0, as one value.
// Each number is therefore given one spelling.
import type { Aggregate, Row, Runner } from '../../core/aggregate.js';

/** A float is printed with an exponent where a `numeric` or a `bigint` of the same value is not. */
function withoutExponent(text: string): string {
  const [, sign, first, more = '', exponent] = /^(-?)(\d)(?:\.(\d+))?e(.+)$/.exec(text)!;
  const [digits, whole] = [first + more, Number(exponent) + 1];
  if (whole <= 0) return `${sign}0.${'0'.repeat(-whole)}${digits}`;
  return (
    sign + (whole >= digits.length ? digits.padEnd(whole, '0') : `${digits.slice(0, whole)}.${digits.slice(whole)}`)
  );
}

/** As `trim_scale` would print it, which `argus.count_min_point` relies on. */
function spell(text: string): string {
  if (text.includes('e')) return withoutExponent(text);
  if (!text.endsWith('0') || !text.includes('.')) return text === '-0' ? '0' : text;
  let end = text.length;
  while (text[end - 1] === '0') end--;
  return text.slice(0, text[end - 1] === '.' ? end - 1 : end);
}

function respelling(runner: Runner<unknown>, places: readonly number[]): Runner<unknown> {
  function respell(row: Row): Row {
    const copy = row.slice();
    for (const place of places) if (row[place] !== null) copy[place] = spell(row[place] as string);
    return copy;
  }
  return {
    ...runner,
    iterate: (state, row, time) => runner.iterate(state, respell(row), time),
    expire: runner.expire && ((state, row, time) => runner.expire?.(state, respell(row), time)),
  };
}

/** `verbatim` names a parameter whose values are only passed on, and never compared. */
export function withEqualNumbers(aggregate: Aggregate, verbatim?: string): Aggregate {
  return {
    ...aggregate,
    prepare(call) {
      const places = call.arguments.flatMap(({ numeric }, place) => {
        const { name, kind } = aggregate.parameters[Math.min(place, aggregate.parameters.length - 1)];
        return numeric && kind === 'text' && name !== verbatim ? [place] : [];
      });
      const runner = aggregate.prepare(call);
      return places.length > 0 ? respelling(runner, places) : runner;
    },
  };
}
