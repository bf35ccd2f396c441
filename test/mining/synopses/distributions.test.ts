import { expect } from 'chai';
import type { Row } from '../../../mining/core/aggregate.js';
import { Random } from '../../tools/random.js';
import { expectEstimate, holdsItsBound, sum, summarize } from './support.js';

const valuesOf = (rows: readonly Row[]) => Float64Array.from(rows, (row) => row.at(-1) as number);
const countIn = (values: Float64Array, passes: (value: number) => boolean) =>
  values.reduce((count, value) => count + Number(passes(value)), 0);
const squaredError = (counts: number[]) => sum(counts.map((count) => count ** 2)) - sum(counts) ** 2 / counts.length;
const fractional = (value: number) => [value / 7 - 100];

describe('distributions', () => {
  for (const [fraction, error] of [
    [0.5, 0.01],
    [0.99, 0.001],
    [1, 0],
  ]) {
    holdsItsBound<number[][]>('approx_quantile', {
      options: { fraction, bounds: true },
      count: 8000,
      range: 100_000,
      rowOf: fractional,
      check([[estimate, low, high]], rows) {
        const sorted = valuesOf(rows).sort();
        const at = (share: number) =>
          sorted[Math.max(0, Math.min(sorted.length, Math.ceil(share * sorted.length)) - 1)];
        expect(estimate)
          .to.be.within(at(fraction - error), at(fraction + error))
          .and.within(low, high);
        expect(at(fraction)).to.be.within(low, high);
      },
    });
  }

  holdsItsBound<number[][]>('equi_depth_histogram', {
    count: 8000,
    range: 100_000,
    rowOf: fractional,
    check(buckets, rows) {
      const values = valuesOf(rows).sort();
      expect(sum(buckets.map(([, , , count]) => count))).to.equal(rows.length);
      expect([buckets[0][1], buckets.at(-1)![2]]).to.deep.equal([values[0], values.at(-1)]);
      for (const [bucket, from, to, ...count] of buckets) {
        expectEstimate(
          [count],
          countIn(values, (value) => (value > from || bucket === 1) && value <= to),
          0.01 * rows.length,
        );
        expect(countIn(values, (value) => value > from && value < to)).to.be.at.most(0.12 * rows.length + 1);
      }
    },
  });

  for (const options of [{}, { buckets: 7, from_value: -50, to_value: 300 }] as Record<string, number>[]) {
    holdsItsBound<number[][]>('equi_width_histogram', {
      options,
      count: 3000,
      range: 5000,
      rowOf: fractional,
      check(buckets, rows) {
        const values = valuesOf(rows);
        expect(buckets.length).to.be.at.most(10);
        expect(sum(buckets.map(([, , , count]) => count))).to.equal(rows.length);
        for (const [, from, to, count] of buckets)
          expect(count).to.equal(countIn(values, (value) => value >= from && value < to));
      },
    });
  }

  it('equi_width_histogram narrows its buckets at the first fraction, and spans any range', () => {
    expect(summarize('equi_width_histogram', [[1], [2], [1.3]], { buckets: 4 })).to.deep.equal([
      [1, 1, 1.5, 2],
      [2, 1.5, 2, 0],
      [3, 2, 2.5, 1],
    ]);
    for (const values of [
      [-1.7e308, 1.7e308, 0],
      [5e-324, -5e-324],
      [1e18, 1e18],
      [0.1, 0.1],
      [-1e-320, 1e300],
    ]) {
      for (const buckets of [2, 10]) {
        const found = summarize<number[][]>(
          'equi_width_histogram',
          values.map((value) => [value]),
          { buckets },
        );
        for (const [, from, to, count] of found)
          expect(count).to.equal(values.filter((value) => value >= from && value < to).length);
        expect(sum(found.map(([, , , count]) => count))).to.equal(values.length);
      }
    }
  });

  holdsItsBound<number[][]>('v_optimal_histogram', {
    options: { buckets: 3, resolution: 32 },
    count: 2000,
    range: 30,
    rowOf: (value) => [value],
    check(buckets, rows) {
      const values = valuesOf(rows).sort();
      const counts = Array.from({ length: values.at(-1)! - values[0] + 1 }, (_, i) =>
        countIn(values, (value) => value === values[0] + i),
      );
      const least = (rest: number[], parts: number): number =>
        Math.min(
          squaredError(rest),
          ...(parts === 1
            ? []
            : rest.slice(1).map((_, i) => squaredError(rest.slice(0, i + 1)) + least(rest.slice(i + 1), parts - 1))),
        );
      expect(sum(buckets.map(([, , , , , error]) => error ** 2))).to.be.closeTo(least(counts, 3), 1e-6);
      for (const [, from, to, count, , error] of buckets) {
        const own = counts.slice(from - values[0], to - values[0]);
        expect(count).to.equal(sum(own));
        expect(error ** 2).to.be.closeTo(squaredError(own), 1e-6);
      }
    },
  });

  const passes = {
    '<': (a: number, b: number) => a < b,
    '<=': (a: number, b: number) => a <= b,
    '>': (a: number, b: number) => a > b,
    '>=': (a: number, b: number) => a >= b,
  };
  const bases = {
    avg: (sorted: Float64Array) => sum(sorted) / sorted.length,
    min: (sorted: Float64Array) => sorted[0],
    max: (sorted: Float64Array) => sorted.at(-1)!,
  };
  for (const [name, comparison, versus, times, plus] of [
    ['correlated_count', '>', 'avg', 1, 0],
    ['correlated_count', '<=', 'min', 2, 500],
    ['correlated_count', '>=', 'max', 1, 0],
    ['correlated_sum', '<', 'avg', 0.5, 3],
    ['correlated_sum', '>', 'min', 1, 100],
    ['correlated_sum', '<', 'max', 0.9, -10],
  ] as const) {
    const amountOf = (row: Row) => (name === 'correlated_sum' ? (row[0] as number) : 1);
    holdsItsBound<number[][]>(name, {
      options: { comparison, versus, times, plus, bounds: true },
      count: 4000,
      range: 5000,
      rowOf: (value, random) => (name === 'correlated_sum' ? [random.fraction() * 100 - 20, value] : [value]),
      check(result, rows) {
        const threshold = times * bases[versus](valuesOf(rows).sort()) + plus;
        const truth = sum(rows.filter((row) => passes[comparison](row.at(-1) as number, threshold)).map(amountOf));
        expectEstimate(result, truth, 0.01 * sum(rows.map((row) => Math.abs(amountOf(row)))));
      },
    });
  }

  it('correlated_count spends its room near the minimum', () => {
    const random = new Random('focus');
    const rows = Array.from({ length: 50_000 }, () => [1 + 1000 * random.fraction()]);
    const least = valuesOf(rows).sort()[0];
    const truth = rows.filter(([value]) => value <= 3 * least).length;
    expectEstimate(
      summarize('correlated_count', rows, { comparison: '<=', versus: 'min', times: 3, bounds: true }),
      truth,
      2,
    );
  });

  it('no value is above the average of equal ones', () => {
    for (const comparison of ['<', '>'])
      expect(summarize('correlated_count', Array(1003).fill([0.1]), { comparison })).to.equal(0);
  });

  holdsItsBound<string>('haar_wavelet', {
    options: { coefficients: 12, resolution: 64 },
    count: 2000,
    range: 200,
    rowOf: (value, random) => [value, random.between(1, 9)],
    check(result, rows) {
      const { start, step, cells, error, largest_dropped, coefficients } = JSON.parse(result);
      const residue = Array<number>(cells).fill(0);
      for (const [position, amount] of rows as number[][]) residue[Math.floor((position - start) / step)] += amount;
      const basis = residue.map((_, number) =>
        residue.map((_, cell) => {
          if (number === 0) return 1 / Math.sqrt(cells);
          const size = cells / 2 ** Math.floor(Math.log2(number));
          const offset = cell - (number * size - cells);
          return offset < 0 || offset >= size ? 0 : (offset < size / 2 ? 1 : -1) / Math.sqrt(size);
        }),
      );
      const exact = basis.map((wave) => sum(wave.map((height, cell) => height * residue[cell])));
      const kept = Object.entries<number>(coefficients);
      for (const [number, coefficient] of kept) {
        expect(Math.abs(coefficient)).to.be.at.least(largest_dropped);
        basis[Number(number)].forEach((height, cell) => (residue[cell] -= coefficient * height));
      }
      expect(kept.length).to.be.at.most(12);
      expect(largest_dropped).to.be.closeTo(exact.map(Math.abs).sort((a, b) => b - a)[12] ?? 0, 1e-6);
      expect(Math.hypot(...residue)).to.be.closeTo(error, 1e-6);
    },
  });
});
