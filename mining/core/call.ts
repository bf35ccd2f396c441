// Checks a call's options against what its aggregate declares.
import { type Aggregate, BadCall, type Call, type Option, type OptionValue, type Window } from './aggregate.js';

export const EVERYTHING: Window = { size: Infinity, slide: null, unit: 'rows' };

function complaint({ type, min, max, above, below, choices }: Option, value: OptionValue): string | undefined {
  if (type === 'boolean') return typeof value === 'boolean' ? undefined : 'true or false';
  if (type === 'text')
    return typeof value !== 'string'
      ? 'text'
      : choices && !choices.includes(value)
        ? `one of ${choices.join(', ')}`
        : undefined;
  if (typeof value !== 'number' || !Number.isFinite(value))
    return type === 'interval' ? 'an interval' : 'a finite number';
  if (type === 'integer' && !Number.isInteger(value)) return 'a whole number';
  if (min !== undefined && value < min) return `at least ${min}`;
  if (max !== undefined && value > max) return `at most ${max}`;
  if (above !== undefined && value <= above) return `above ${above}`;
  return below !== undefined && value >= below ? `below ${below}` : undefined;
}

function checkOptions(
  { name, options: declared = {} }: Aggregate,
  given: Record<string, OptionValue>,
): Record<string, OptionValue> {
  const names = Object.keys(declared);
  const unknown = Object.keys(given).find((option) => !names.includes(option));
  if (unknown !== undefined)
    throw new BadCall(
      `${name} has no option "${unknown}"; ` +
        `${names.length > 0 ? `its options are ${names.join(', ')}` : 'it takes none'}`,
    );
  return Object.fromEntries(
    Object.entries(declared).map(([option, rule]) => {
      const value = given[option] ?? rule.default;
      if (value === undefined) throw new BadCall(`${name} needs the option "${option}"; add ${option} => a value`);
      const wanted = value === rule.default ? undefined : complaint(rule, value);
      if (wanted)
        throw new BadCall(`the option "${option}" of ${name} is ${JSON.stringify(value)}, but must be ${wanted}`);
      return [option, value];
    }),
  );
}

export function findAggregate(known: readonly Aggregate[], name: string): Aggregate {
  const aggregate = known.find((each) => each.name === name);
  if (!aggregate)
    throw new BadCall(`there is no stream aggregate named "${name}"; docs/streams.md lists the built-in ones`);
  return aggregate;
}

/** What to hand to `aggregate.prepare`. */
export function makeCall(
  known: readonly Aggregate[],
  aggregate: Aggregate,
  args: Call['arguments'],
  options: Record<string, OptionValue> = {},
  window = EVERYTHING,
): Call {
  return {
    arguments: args,
    options: checkOptions(aggregate, options),
    window,
    prepare(name, otherOptions, otherWindow) {
      const other = findAggregate(known, name);
      return other.prepare(makeCall(known, other, args, otherOptions, otherWindow));
    },
  };
}
