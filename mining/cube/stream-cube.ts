// The stream cube (Han and others, 2005).
// Its output mirrors its state: one row for each cell on the popular path and each slot of the frame.
import { BadCall, type Call, type Column, defineAggregate, type Table, type Value } from '../core/aggregate.js';
import { columnsOf } from '../synopses/core/estimate.js';
import { isUsable, median } from '../synopses/core/numbers.js';
import { type Frame, logarithmicFrame, naturalFrame } from './frame.js';
import { type Layers, layersOf } from './layers.js';
import { addMeasures, advance, createTimeline, periodAt, type Slot, type Timeline } from './slots.js';
import { type Cell, createTree, descend, type Tree } from './tree.js';
import { offsetsOf } from './zone.js';

interface Options {
  observation: string;
  frame: string;
  time_zone: string | null;
  unit: number | null;
  levels: number | null;
  max_cells: number;
}

interface Cube {
  readonly tree: Tree;
  readonly timeline: Timeline;
  /** The times of the last rows. The frame follows their median, or one mistyped year would age the whole cube away. */
  readonly recent: Float64Array;
  rows: number;
  /** When the frame next moves. */
  due: number;
}

const RECENT_ROWS = 15;

/** Further from 1970, in milliseconds, a slot's edges might not be timestamps. */
const [EARLIEST, LATEST] = [Date.parse('0001-01-01'), Date.parse('9999-01-01')];

const PLACE: Column[] = [...columnsOf('bigint', 'cell', 'parent'), { name: 'depth', type: 'integer' }];
const SLOT: Column[] = [
  ...columnsOf('timestamptz', 'starts_at', 'ends_at'),
  { name: 'count', type: 'bigint' },
  ...columnsOf('double precision', 'sum', 'min', 'max'),
];

/**
 * The frame also moves back, when most rows are older than all of it.
 * Otherwise a run of rows from the future would shut out every later one.
 */
const isInFrame = ({ due, timeline }: Cube, time: number): boolean => time < due && time >= timeline.horizons.at(-1)!;

const layersFor = (call: Call<Options>): Layers =>
  layersOf(call.arguments, call.options.observation, [
    'seq',
    'slide',
    'slide_end',
    ...[...PLACE, ...SLOT].map(({ name }) => name),
  ]);

function frameFor({ frame, time_zone: zone, unit, levels }: Options): Frame {
  if (frame.trim().toLowerCase() === 'logarithmic') {
    if (zone !== null)
      throw new BadCall('a logarithmic frame has no days or hours for time_zone to move; leave it out');
    const [length, count] = [unit ?? 60_000, levels ?? 16];
    if (length * 2 ** count > LATEST / 10)
      throw new BadCall('the frame of stream_cube reaches back for centuries; give it fewer levels or a smaller unit');
    return logarithmicFrame(length, count);
  }
  if (unit !== null || levels !== null)
    throw new BadCall(`unit and levels belong to a logarithmic frame; leave them out, or add frame => 'logarithmic'`);
  return naturalFrame(frame, zone === null ? null : offsetsOf(zone));
}

function tableFor(call: Call<Options>): Table {
  const dimensions = layersFor(call).path.map(({ name, argument }) => ({ name, type: { like: argument } }));
  return { columns: [...PLACE, ...dimensions, ...SLOT], key: ['cell', 'starts_at', 'ends_at'] };
}

function rowOf({ path, observed }: Layers, { cell, start, end, count, sum, min, max }: Slot): Value[] {
  const gone = count === 0;
  const row: Value[] = gone ? [cell.id, null, null] : [cell.id, cell.parent?.id ?? null, cell.values.length - observed];
  for (let i = 0; i < path.length; i++) row.push(gone ? null : (cell.values[i] ?? null));
  if (gone) row.push(start, end, null, null, null, null);
  else row.push(start, end, count, sum, min, max);
  return row;
}

export const streamCube = defineAggregate<Cube, Options>({
  name: 'stream_cube',
  parameters: [
    { name: 'time', kind: 'time' },
    { name: 'measure', kind: 'number' },
    { name: 'dimensions', kind: 'text', variadic: true },
  ],
  options: {
    observation: { type: 'text', default: '' },
    frame: { type: 'text', default: '4 quarters, 24 hours, 31 days, 12 months' },
    time_zone: { type: 'text', default: null },
    unit: { type: 'interval', default: null, min: 1 },
    levels: { type: 'integer', default: null, min: 1, max: 40 },
    max_cells: { type: 'integer', default: 250_000, min: 1, max: 10_000_000 },
  },
  returns: tableFor,
  prepare(call) {
    if (call.window.size !== Infinity)
      throw new BadCall(
        'stream_cube forgets by its frame, not by a window; use OVER (), with at most PARTITION BY, ORDER BY and SLIDE',
      );
    const [layers, frame] = [layersFor(call), frameFor(call.options)];

    function tick(cube: Cube, time: number): void {
      cube.recent[cube.rows++ % RECENT_ROWS] = time;
      if (isInFrame(cube, time)) return;
      const now = median(cube.recent.slice());
      if (isInFrame(cube, now)) return;
      advance(cube.timeline, cube.tree, frame, now);
      cube.due = frame[0].startOf(frame[0].slotAt(now) + 1);
    }

    return {
      initialize: () => ({
        tree: createTree(),
        timeline: createTimeline(frame),
        recent: new Float64Array(RECENT_ROWS).fill(-Infinity),
        rows: 0,
        due: EARLIEST,
      }),
      iterate(cube, row) {
        const [time, measure] = row;
        if (!isUsable(time) || !isUsable(measure) || time < EARLIEST || time > LATEST) return;
        tick(cube, time);
        const period = periodAt(cube.timeline, frame, time);
        if (!period) return;
        const dimensions = layers.path.map(({ argument }) => row[argument]);
        const measures = { count: 1, sum: measure, min: measure, max: measure };
        let cell: Cell | null = null;
        do {
          cell = descend(cube.tree, cell, dimensions, layers.observed, call.options.max_cells);
          addMeasures(cube.timeline, period, cell, measures);
        } while (cell.values.length < dimensions.length);
      },
      terminate({ timeline: { changed } }) {
        const rows: Value[][] = [];
        for (const slot of changed) {
          slot.written = true;
          rows.push(rowOf(layers, slot));
        }
        changed.clear();
        return rows;
      },
    };
  },
});
