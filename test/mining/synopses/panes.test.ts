import { serialize } from 'node:v8';
import { expect } from 'chai';
import type { Runner, Window } from '../../../mining/core/aggregate.js';
import { Partitioning } from '../../../mining/windows/partition.js';
import { Track } from '../../../mining/windows/track.js';
import { Random } from '../../tools/random.js';
import { prepare, restart } from './support.js';

const LISTING: Runner<number[]> = {
  initialize: () => [],
  iterate: (state, [value]) => void state.push(value as number),
  terminate: (state) => state.join(),
};
const merge = (state: number[], later: number[]) => void state.push(...later);

/** It is saved and loaded half way. */
function run(runner: Runner<unknown>, window: Window, times: number[]) {
  const partitioning = new Partitioning(
    [new Track(runner, window, { columns: [0], filter: null, time: window.unit === 'time' ? 1 : null })],
    [],
    () => undefined,
  );
  const [rows, harvest] = [[...times.keys()], partitioning.harvest(times.length)];
  let partition = partitioning.initialize();
  for (const half of [rows.slice(0, rows.length / 2), rows.slice(rows.length / 2)]) {
    partitioning.feed(partition, [rows, times], half, harvest);
    partition = partitioning.convert(restart(partitioning.convert(partition, 'save')), 'load');
  }
  return { harvest, partition };
}

describe('panes', () => {
  it('hold the rows of the window in order, whatever its size and slide', () => {
    const random = new Random('panes');
    for (let trial = 0; trial < 120; trial++) {
      const unit = random.chance(0.5) ? 'rows' : 'time';
      const scale = unit === 'time' && random.chance(0.3) ? 0.1 : 1;
      const [size, slide] = [Math.ceil(500 ** random.fraction()), Math.ceil(40 ** random.fraction())];
      const window: Window = {
        size: scale * size,
        slide: [null, scale * size, scale * slide, scale * slide][trial % 4],
        unit,
      };
      let time = -300;
      const times = Array.from(
        { length: 600 },
        () => scale * (time += random.chance(0.005) ? 200 : random.between(0, 2)) + (scale < 1 ? 0.03 : 0),
      );
      const merging = { ...LISTING, merge, isSmall: random.chance(0.3) };
      const expiring = { ...LISTING, expire: (state: number[]) => void state.shift() };
      expect(JSON.stringify(run(merging, window, times).harvest), JSON.stringify(window)).to.equal(
        JSON.stringify(run(expiring, window, times).harvest),
      );
    }
  });

  it('do not keep a full synopsis for each of many small slides', () => {
    const window: Window = { size: 4001, slide: 10, unit: 'time' };
    const { partition } = run(
      prepare('approx_count_distinct', {}, window),
      window,
      Array.from({ length: 4500 }, (_, i) => i),
    );
    expect(serialize(partition).length).to.be.below((400 * 2 ** 14) / 20);
  });
});
