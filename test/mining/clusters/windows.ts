import fc from 'fast-check';
import type { Window } from '../../../mining/core/aggregate.js';

/** Rows with a window over them: of rows or of time, with ties and gaps, and with any slide. */
export function windowed<T>(
  row: fc.Arbitrary<T>,
  { sliding = false, longest = 120 } = {},
): fc.Arbitrary<{ rows: T[]; window: Window; times?: number[] }> {
  const size = fc.integer({ min: 1, max: 50 });
  const slide = fc.integer({ min: 1, max: 16 });
  return fc
    .record({
      timed: fc.array(fc.tuple(row, fc.constantFrom(0, 0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 25)), {
        minLength: 1,
        maxLength: longest,
        size: 'max',
      }),
      size: sliding ? size : fc.oneof({ arbitrary: size, weight: 6 }, fc.constant(Infinity)),
      slide: sliding ? slide : fc.option(slide, { freq: 3 }),
      unit: fc.constantFrom('rows' as const, 'time' as const),
    })
    .map(({ timed, ...window }) => {
      let time = 1000;
      return {
        rows: timed.map(([each]) => each),
        window,
        times: window.unit === 'time' ? timed.map(([, gap]) => (time += gap)) : undefined,
      };
    });
}

export const runs = (numRuns: number): fc.Parameters<unknown> => ({ numRuns, seed: 1 });
