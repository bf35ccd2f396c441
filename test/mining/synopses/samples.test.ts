import { expect } from 'chai';
import { FORMS, holdsItsBound, sum, sumBy, summarize } from './support.js';

describe('samples', () => {
  holdsItsBound<[string, number, number][]>('reservoir_sample', {
    options: { size: 200, failure: 0.0005 },
    count: 3000,
    range: 1000,
    check(sample, rows) {
      expect(sample).to.have.length(Math.min(200, rows.length));
      expect(sum(sample.map(([, weight]) => weight))).to.be.closeTo(rows.length, 1e-6);
      for (const threshold of [3, 30, 300, 600]) {
        const share = (all: readonly (readonly unknown[])[]) =>
          all.filter(([value]) => Number(value) < threshold).length / all.length;
        expect(share(sample)).to.be.closeTo(share(rows), sample[0][2]);
      }
    },
  });

  holdsItsBound<[string, string, number, number][]>('stratified_sample', {
    options: { size: 20 },
    count: 2000,
    range: 1000,
    rowOf: (value, random) => [String(String(value).length), String(random.fraction())],
    check(sample, rows) {
      const [sizes, weights] = [sumBy(sample), sumBy(sample, (row) => row[2] as number)];
      expect([...sizes.keys()]).to.have.members([...sumBy(rows).keys()]);
      for (const [stratum, count] of sumBy(rows)) {
        expect(sizes.get(stratum)).to.equal(Math.min(20, count));
        expect(weights.get(stratum)).to.be.closeTo(count, 1e-6);
      }
      const known = new Set(rows.map(String));
      expect(sample.filter(([stratum, value]) => !known.delete(`${stratum},${value}`))).to.be.empty;
    },
  });

  for (const [form, run] of Object.entries(FORMS)) {
    it(`every row is as likely as any other over ${form}, and so is every pair of rows a pane apart`, () => {
      const all = Array.from({ length: 60 }, (_, i) => [String(i)]);
      const answers = Array.from({ length: 600 }, (_, seed) => run('reservoir_sample', { size: 6, seed }, all).at(-1)!);
      const { length } = answers[0].rows;
      const [counts, expected] = [sumBy(answers.flatMap(({ result }) => result as string[][])), (600 * 6) / length];
      expect([...counts.keys()]).to.have.members(answers[0].rows.flat());
      // Chi-squared, against four standard deviations above its mean.
      expect(sum([...counts.values()].map((count) => (count - expected) ** 2 / expected))).to.be.below(
        length + 4 * Math.sqrt(2 * length),
      );
      const pairs = sum(
        answers.map(
          ({ result }) =>
            (result as string[][]).filter(([a], _, sample) => sample.some(([b]) => Number(b) === Number(a) + 20))
              .length,
        ),
      );
      const chance = (600 * (length - 20) * 30) / (length * (length - 1));
      expect(pairs).to.be.closeTo(chance, 4 * Math.sqrt(chance));
    });
  }

  it('has a stratum for NULL, and refuses too many strata', () => {
    expect(
      summarize('stratified_sample', [
        [null, 'a'],
        ['x', null],
      ]),
    ).to.deep.equal([[null, 'a', 1, 0]]);
    expect(() =>
      summarize(
        'stratified_sample',
        [
          ['x', 'a'],
          ['y', 'b'],
        ],
        { max_strata: 1 },
      ),
    ).to.throw('raise max_strata');
  });
});
