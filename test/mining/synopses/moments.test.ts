import { expect } from 'chai';
import type { Row } from '../../../mining/core/aggregate.js';
import type { Random } from '../../tools/random.js';
import { expectEstimate, holdsItsBound, prepare, sum, sumBy, summarize } from './support.js';

const f2 = (sums: Map<unknown, number>) => sum([...sums.values()].map((each) => each ** 2));
const differences = (rows: readonly Row[]) => sumBy(rows, ([, a, b]) => Number(a) - Number(b));
const twoAmounts = (value: number, random: Random) => [
  String(value),
  random.fraction() * 10,
  random.chance(0.5) ? null : random.between(-5, 20),
];

describe('moments', () => {
  holdsItsBound<number[][]>('approx_count_distinct', {
    options: { bounds: true },
    count: 20_000,
    range: 1_000_000,
    check(result, rows) {
      const { size } = sumBy(rows);
      expectEstimate(result, size, size <= 2048 ? 0 : 0.025 * size);
    },
  });

  const keys: Record<string, (n: number) => string> = {
    numbers: String,
    'telephone numbers': (n) => `+1 555 ${String(n).padStart(7, '0')}`,
    'texts that differ at the start': (n) => `${n.toString(36)}@example.com`,
    'pairs of wide characters': (n) => String.fromCharCode(0x4e00 + (n % 1024), 0x4e00 + (n >> 10)),
    'long texts': (n) => `https://example.com/a/rather/long/path/${n}`,
  };
  for (const [kind, keyOf] of Object.entries(keys)) {
    it(`approx_count_distinct is off by about 1% on ${kind}`, () => {
      const runner = prepare('approx_count_distinct');
      const errors = Array.from({ length: 12 }, (_, trial) => {
        const [state, count] = [runner.initialize(), 3000 + trial * 4000];
        for (let i = 0; i < count; i++) runner.iterate(state, [keyOf(trial * 50_000 + i)], i);
        return (runner.terminate(state, count) as number) / count - 1;
      });
      expect(Math.sqrt(sum(errors.map((each) => each ** 2)) / errors.length)).to.be.within(0.001, 0.011);
    });
  }

  it('a moving count of distinct values equals that of the same rows alone, through bursts and lulls', () => {
    const options = { error: 0.1 };
    const runner = prepare('approx_count_distinct', options, { size: 40, slide: null, unit: 'time' });
    const state = runner.initialize();
    const rows: [string | null, number][] = [];
    for (let i = 0, time = 0; i < 1500; i++) {
      time += i % 500 < 400 ? Number(i % 5 === 0) : 7;
      rows.push([i % 11 === 0 ? null : String((i * i) % 331), time]);
      runner.iterate(state, rows[i], time);
      expect(runner.terminate(state, time), `at row ${i}`).to.equal(
        summarize(
          'approx_count_distinct',
          rows.filter(([, at]) => at >= time - 40),
          options,
        ),
      );
    }
  });

  holdsItsBound<number[][]>('approx_f2', {
    options: { error: 0.15, bounds: true },
    count: 8000,
    range: 20_000,
    check: (result, rows) => expectEstimate(result, f2(sumBy(rows)), 0.15 * f2(sumBy(rows))),
  });

  holdsItsBound<number[][]>('approx_join_size', {
    options: { error: 0.15, bounds: true },
    count: 8000,
    range: 5000,
    rowOf: (value, random) => [
      random.chance(0.7) ? String(value) : null,
      random.chance(0.7) ? String(value + random.between(0, 1)) : null,
    ],
    check(result, rows) {
      const [a, b] = [sumBy(rows), sumBy(rows, undefined, 1)];
      expectEstimate(
        result,
        sum([...a].map(([key, count]) => count * (b.get(key) ?? 0))),
        0.17 * Math.sqrt(f2(a) * f2(b)),
      );
    },
  });

  holdsItsBound<number[][]>('approx_l2_distance', {
    options: { error: 0.1, bounds: true },
    count: 8000,
    range: 20_000,
    rowOf: twoAmounts,
    check: (result, rows) =>
      expectEstimate(result, Math.sqrt(f2(differences(rows))), 0.1 * Math.sqrt(f2(differences(rows)))),
  });

  holdsItsBound<number[][]>('approx_l1_distance', {
    options: { error: 0.25, bounds: true },
    count: 26_000,
    range: 100_000,
    rowOf: twoAmounts,
    check(result, rows) {
      const distance = sum([...differences(rows).values()].map(Math.abs));
      expectEstimate(result, distance, 0.25 * distance);
    },
  });

  it('a huge amount leaves no trace in a moving distance after two windows', () => {
    for (const [name, distance] of [
      ['approx_l1_distance', 4],
      ['approx_l2_distance', 4],
    ] as const) {
      const runner = prepare(name, {}, { size: 4, slide: null, unit: 'rows' });
      const state = runner.initialize();
      const rows = Array.from({ length: 14 }, (_, i) => ['key', i === 5 ? 1e30 : 1, null]);
      rows.forEach((row, i) => {
        if (i >= 4) runner.expire!(state, rows[i - 4], i - 3);
        runner.iterate(state, row, i + 1);
      });
      expect(runner.terminate(state, 14), name).to.equal(distance);
    }
  });
});
