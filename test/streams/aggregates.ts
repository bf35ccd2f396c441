// An operator's module: the same list kept in each way that a window can be, and aggregates that misbehave.
import { defineAggregate, type Runner } from '../../mining/index.js';

const parameters = [{ name: 'value', kind: 'number' }] as const;

/** It lists the window's values, so any row that is missing, repeated or out of order shows. */
function listing(name: string, extra: Partial<Runner<number[]>>) {
  return defineAggregate<number[]>({
    name,
    parameters,
    returns: 'integer[]',
    prepare: () => ({
      initialize: () => [],
      iterate: (state, [value]) => void state.push(value as number),
      terminate: (state) => state,
      ...extra,
    }),
  });
}

export const listings = [
  listing('list_expiring', { expire: (state) => void state.shift() }),
  listing('list_merging', { merge: (state, later) => void state.push(...later) }),
  listing('list_again', {}),
];

function counting(name: string, onValue: (value: number) => void) {
  return defineAggregate<{ n: number; ballast: Float64Array }, { ballast: number }>({
    name,
    parameters,
    returns: 'bigint',
    options: { ballast: { type: 'integer', default: 0, min: 0 } },
    prepare: ({ options }) => ({
      initialize: () => ({ n: 0, ballast: new Float64Array(options.ballast) }),
      iterate(state, [value]) {
        onValue(value as number);
        state.n++;
      },
      terminate: ({ n }) => n,
    }),
  });
}

export const tally = counting('tally', () => undefined);
export const thrower = counting('thrower', (value) => {
  if (value < 0) throw new Error('a negative value');
});
export const sleeper = counting('sleeper', (value) => {
  if (value < 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
});

export const latest = defineAggregate<(string | number | null)[]>({
  name: 'latest',
  parameters: [{ name: 'key', kind: 'text' }, ...parameters],
  returns: {
    columns: [
      { name: 'key', type: { like: 0 } },
      { name: 'value', type: 'float8' },
    ],
    key: ['key'],
  },
  prepare: () => ({
    initialize: () => [],
    iterate: (state, row) => void state.splice(0, 2, ...(row as typeof state)),
    terminate: (state) => [state],
  }),
});
