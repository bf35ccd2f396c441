import { expect } from 'chai';
import { charted, ratio } from '../../bench/harness/figures.js';
import { interleave } from '../../bench/harness/timing.js';
import { drawChart } from '../../bench/report/chart.js';
import { withFigures } from '../../bench/report/markdown.js';

describe('the benchmark', () => {
  const figures = [
    charted('a < b', 50),
    charted('c', 100),
    ratio('slower', 7, 1, { atMost: 6 }),
    ratio('faster', 40, 1, { atLeast: 40 }),
  ];
  const result = { title: 'Title', method: 'Method.', conditions: 'seed 1', commit: '', figures };

  it('rotates the turns, and leaves the warm-up out of the medians', async () => {
    const turns: string[] = [];
    const contender = (name: string) => async () => ({
      turn: (turns.push(name), turns.filter((turn) => turn === name).length),
    });
    expect(await interleave({ a: contender('a'), b: contender('b') })).to.eql({ a: { turn: 5 }, b: { turn: 5 } });
    expect(turns.join('')).to.equal('abba'.repeat(4));
  });

  it('rewrites only what is between the markers, and says which targets were missed', () => {
    const page = withFigures('before\n<!-- figures:start -->\nstale\n<!-- figures:end -->\nafter', { many: result });
    expect(page)
      .to.match(/^before\n[^]*\nafter$/)
      .and.not.include('stale');
    expect(page).to.include('| slower | 7x | at most 6x: MISSED |').and.include('| faster | 40x | at least 40x: met |');
    expect(withFigures(page, { many: result })).to.equal(page);
    expect(() => withFigures('no markers', { many: result })).to.throw('figures:start');
  });

  it('draws bars in proportion', () => {
    const chart = drawChart([result]);
    const [half, whole] = [...chart.matchAll(/<rect x=[^>]* width="(\d+)"/g)].map((match) => Number(match[1]));
    expect(2 * half).to.equal(whole);
    expect(chart).to.include('a &lt; b').and.not.include('slower');
  });
});
