import { expect } from 'chai';
import { BadCall, type Table, type Value } from '../../../mining/core/aggregate.js';
import { EVERYTHING, makeCall } from '../../../mining/core/call.js';
import { streamCube } from '../../../mining/cube/stream-cube.js';
import { DAY, HOUR, MINUTE } from '../../tools/clock.js';
import { Random } from '../../tools/random.js';
import { type Options, restart, sum } from '../synopses/support.js';

const START = Date.parse('2039-11-29T21:07:00Z');

type Event = [at: number, amount: number, region: string | null, city: string, theme: string];
type Slot = Record<'cell' | 'parent' | 'depth' | 'starts_at' | 'ends_at' | 'count' | 'sum' | 'min' | 'max', number> &
  Record<'region' | 'city' | 'theme', string | null>;

/** A cube, and the table that its results keep. */
function createCube(options: Options, dimensions = ['region', 'city', 'theme'], window = EVERYTHING) {
  const call = makeCall(
    [],
    streamCube,
    ['at', 'amount', ...dimensions].map((name) => ({ name, numeric: false })),
    options,
    window,
  );
  const runner = streamCube.prepare(call);
  const { columns, key } = (streamCube.returns as (given: typeof call) => Table)(call);
  const table = new Map<string, Slot>();
  let state = runner.initialize();
  return {
    names: columns.map(({ name }) => name),
    slots: () => [...table.values()],
    restart: () => (state = restart(state)),
    add(...rows: readonly Value[][]) {
      for (const row of rows) runner.iterate(state, row, 0);
      for (const row of runner.terminate(state, 0) as Value[][]) {
        const slot = Object.fromEntries(columns.map(({ name }, i) => [name, row[i]]));
        const id = key!.map((name) => slot[name]).join();
        if (columns.some(({ name }) => !key!.includes(name) && slot[name] !== null)) table.set(id, slot as Slot);
        else expect(table.delete(id), 'a deleted row was there').to.equal(true);
      }
    },
  };
}

/** Some are late, and now and then there is a long silence. */
function events(count: number, gap: number, random: Random): Event[] {
  let now = START;
  return Array.from({ length: count }, () => {
    now += random.between(0, gap) * (random.chance(0.002) ? 200 : 1);
    return [
      now - (random.chance(0.1) ? random.between(0, 300 * gap) : 0),
      random.between(-5, 50),
      random.pick(['east', 'west', null]),
      random.pick(['a', 'b']),
      random.pick(['news', 'sport']),
    ];
  });
}

describe('the stream cube', () => {
  const FRAMES: [options: Options, gap: number, reach: number, mostSlots: number][] = [
    [{ frame: '15 minutes, 4 quarters, 6 hours' }, MINUTE, 6 * HOUR, 30 + 8 + 7],
    [{}, 9 * HOUR, 365 * DAY, 8 + 48 + 62 + 13],
    [{ frame: '48 Hours,1 day , 2 weeks' }, HOUR, 14 * DAY, 72 + 8 + 3],
    [{ time_zone: 'Australia/Lord_Howe' }, 9 * HOUR, 365 * DAY, 8 + 48 + 62 + 13],
    [{ frame: 'logarithmic', unit: MINUTE, levels: 9 }, MINUTE, 256 * MINUTE, 19],
  ];
  for (const [options, gap, reach, mostSlots] of FRAMES) {
    it(
      `holds each cell's rows in few slots that do not overlap, and survives restarts, ` +
        `with ${JSON.stringify(options)}`,
      () => {
        const random = new Random(JSON.stringify(options));
        const [cube, restarted] = [0, 1].map(() => createCube({ ...options, observation: 'theme' }));
        const all = events(1800, gap, random);
        for (let done = 0; done < all.length;) {
          const batch = all.slice(done, (done += random.pick([1, 1, 40])));
          for (const each of [cube, restarted]) each.add(...batch);
          if (random.chance(0.2)) restarted.restart();
        }
        expect(restarted.slots()).to.deep.equal(cube.slots());

        const slots = cube.slots();
        const cells = [...new Map(slots.map((slot) => [slot.cell, slot])).values()];
        expect([0, 1, 2].map((depth) => cells.filter((cell) => cell.depth === depth).length)).to.deep.equal([2, 6, 12]);
        for (const { cell, depth, parent, theme, region, city } of cells) {
          const own = slots.filter((slot) => slot.cell === cell).sort((a, b) => a.starts_at - b.starts_at);
          const rows = all.filter(
            (row) => row[4] === theme && (depth < 1 || row[2] === region) && (depth < 2 || row[3] === city),
          );
          const kept = Math.min(own[0].starts_at, Math.max(...all.map(([at]) => at)) - reach);
          expect(sum(own.map(({ count }) => count)))
            .to.equal(rows.filter(([at]) => at >= kept).length)
            .and.be.below(rows.length);
          // The frame moves a few rows behind the newest.
          expect(own.length).to.be.at.most(mostSlots + 8);
          for (const slot of own) {
            const amounts = rows.filter(([at]) => at >= slot.starts_at && at < slot.ends_at).map((row) => row[1]);
            expect(slot).to.include({
              count: amounts.length,
              sum: sum(amounts),
              min: Math.min(...amounts),
              max: Math.max(...amounts),
            });
          }
          if (depth === 0) expect({ parent, region, city }).to.deep.equal({ parent: null, region: null, city: null });
          else
            expect(cells.find((other) => other.cell === parent)).to.include({
              depth: depth - 1,
              theme,
              region: depth > 1 ? region : null,
            });
        }
      },
    );
  }

  const steady = (count: number, cityAt: (i: number) => string = () => 'a') =>
    Array.from({ length: count }, (_, i) => [START + i * MINUTE, 1, 'east', cityAt(i), 'news']);

  it('keeps the promised slots of each grain', () => {
    const cube = createCube({ frame: '15 minutes, 24 hours, 2 days' });
    const rows = steady(6000);
    cube.add(...rows);
    const now = rows.at(-1)![0] as number;
    const longestSince = (since: number) =>
      Math.max(
        ...cube
          .slots()
          .filter((slot) => slot.ends_at > since)
          .map((slot) => slot.ends_at - slot.starts_at),
      );
    expect([now - 15 * MINUTE, now - DAY, 0].map(longestSince)).to.deep.equal([MINUTE, HOUR, DAY]);
  });

  it('forgets cells that have gone quiet, and refuses too many that have not', () => {
    const rows = steady(2000, String);
    const cube = createCube({ frame: '10 minutes', max_cells: 50 });
    for (const row of rows) cube.add(row);
    expect(cube.slots().length).to.be.below(80);
    expect(() => createCube({ max_cells: 50 }).add(...rows)).to.throw(BadCall, 'raise max_cells');
  });

  it('loses nothing to a stray time, and passes over rows without a time or a measure', () => {
    const cube = createCube({ frame: '60 minutes' });
    const strays = [
      [START + 4000 * DAY, 1],
      [null, 1],
      [Infinity, 1],
      [9e15, 1],
      [START, null],
      [START, NaN],
    ].map((row) => [...row, 'east', 'a', 'news']);
    cube.add(strays[0], ...steady(20), ...strays, ...steady(20));
    expect(
      sum(
        cube
          .slots()
          .filter(({ depth }) => depth === 0)
          .map(({ count }) => count),
      ),
    ).to.equal(42);
  });

  const totals = (cube: ReturnType<typeof createCube>) =>
    cube
      .slots()
      .filter(({ depth }) => depth === 0)
      .sort((a, b) => a.starts_at - b.starts_at);
  const shifted = (rows: ReturnType<typeof steady>, by: number) =>
    rows.map(([at, ...rest]) => [(at as number) + by, ...rest]);

  it('takes rows again after a run of them from the future', () => {
    const cube = createCube({ frame: '15 minutes, 24 hours' });
    cube.add(...steady(30), ...shifted(steady(30), 365 * DAY), ...shifted(steady(30), HOUR));
    const recent = totals(cube).filter((slot) => slot.starts_at >= START + 75 * MINUTE && slot.starts_at < START + DAY);
    expect(recent.map(({ count }) => count)).to.deep.equal(Array(15).fill(1));
  });

  it('is as it was after a run of rows from long ago', () => {
    const [cube, undisturbed] = [0, 1].map(() => createCube({ frame: '15 minutes, 24 hours' }));
    const rows = steady(300);
    // The last is late, and comes while the frame is still in the past.
    cube.add(...rows.slice(0, 200), ...shifted(steady(30), -30 * DAY), rows[5]);
    totals(cube).forEach((slot, i, all) => expect(slot.starts_at).to.be.at.least(all[i - 1]?.ends_at ?? 0));
    cube.add(...rows.slice(200));
    undisturbed.add(...rows, rows[5]);
    expect(totals(cube)).to.deep.equal(totals(undisturbed));
  });

  it('names a dimension by its position if it has no name that is free', () => {
    const { names } = createCube({ observation: 'dimension_2, CITY' }, ['count', 'lower(url)', 'city', 'city']);
    expect(names.slice(3, 7)).to.deep.equal(['dimension_2', 'city', 'dimension_1', 'dimension_4']);
  });

  for (const [options, message] of [
    [{ frame: '3 fortnights' }, 'not a number and one of seconds'],
    [{ frame: '' }, 'write it like'],
    [{ frame: '0 hours' }, 'from 1 to'],
    [{ frame: '2 days, 4 hours' }, 'from fine to coarse'],
    [{ frame: '4 weeks, 2 months' }, 'do not add up'],
    [{ time_zone: 'Mars/Olympus' }, 'give a name such as'],
    [{ frame: 'logarithmic', time_zone: 'UTC' }, 'leave it out'],
    [{ levels: 4 }, 'belong to a logarithmic frame'],
    [{ frame: 'logarithmic', levels: 40 }, 'fewer levels'],
    [{ observation: 'country' }, 'choose from region, city, theme'],
  ] as [Options, string][]) {
    it(`refuses ${JSON.stringify(options)}`, () => {
      expect(() => createCube(options)).to.throw(BadCall, message);
    });
  }

  it('refuses a bounded window', () => {
    expect(() => createCube({}, ['region'], { size: 10, slide: null, unit: 'rows' })).to.throw(BadCall, 'use OVER ()');
  });
});
