// Feeds a partition's rows to the calls that share it, and says when they give results.
import type { Result, Value } from '../core/aggregate.js';
import type { Columns, Track, TrackState } from './track.js';

export interface Partition {
  count: number;
  readonly tracks: readonly TrackState[];
  /** In a time window, the number of the first slide since 1970. */
  firstSlide: number;
  /** What the newest row carried, for the slide that a later row will complete. */
  carried: readonly Value[];
}

export interface Slide {
  /** The row that completed it. */
  readonly at: number;
  readonly number: number;
  readonly end: number;
  /** From its last row. */
  readonly carried: readonly Value[];
  readonly results: readonly Result[];
}

export interface Harvest {
  /** Without SLIDE: for each call, its result at each row. */
  readonly results: readonly Result[][];
  readonly slides: Slide[];
  late: number;
}

/** The calls have one PARTITION BY, and the same SLIDE or none. */
export class Partitioning {
  /** `progress` is called after each row and slide, to show that no aggregate is stuck. */
  constructor(
    readonly tracks: readonly Track[],
    readonly carried: readonly number[],
    readonly progress: () => void,
  ) {}

  initialize(): Partition {
    return { count: 0, tracks: this.tracks.map((track) => track.initialize()), firstSlide: 0, carried: [] };
  }

  convert(partition: Partition, way: 'save' | 'load'): Partition {
    return { ...partition, tracks: this.tracks.map((track, i) => track.convert(partition.tracks[i], way)) };
  }

  harvest(rows: number): Harvest {
    return {
      results: this.tracks.map(({ window }) => (window.slide === null ? new Array<Result>(rows).fill(null) : [])),
      slides: [],
      late: 0,
    };
  }

  feed(partition: Partition, columns: Columns, rows: readonly number[], harvest: Harvest): void {
    const { slide, unit } = this.tracks[0].window;
    for (const at of rows) {
      partition.count++;
      if (slide !== null && unit === 'time') this.#feedByTime(partition, columns, at, slide, harvest);
      else this.#feedByRow(partition, columns, at, slide, harvest);
      this.progress();
    }
  }

  #feedByRow(partition: Partition, columns: Columns, at: number, slide: number | null, harvest: Harvest): void {
    const { count, tracks: states } = partition;
    let isLate = false;
    for (let i = 0; i < states.length; i++) {
      const track = this.tracks[i];
      const row = track.rowAt(columns, at);
      if (track.tick(states[i], columns, at, count)) isLate = true;
      track.add(states[i], row);
      if (slide !== null || (!row && track.classifies)) continue;
      const result = (harvest.results[i][at] = track.result(states[i]));
      if (row && track.classifies) track.score(states[i], row[0], result);
    }
    if (isLate) harvest.late++;
    if (slide === null || count % slide !== 0) return;
    const results = this.tracks.map((track, i) => track.result(states[i]));
    harvest.slides.push({
      at,
      number: count / slide,
      end: count,
      carried: this.carried.map((column) => columns[column][at]),
      results,
    });
  }

  /**
   * Slides end at multiples of their length.
   * A row completes all those that end at or before its time, and those whose window is empty give no result.
   */
  #feedByTime(partition: Partition, columns: Columns, at: number, slide: number, harvest: Harvest): void {
    const { tracks: states } = partition;
    const before = states[0].time;
    if (this.tracks.map((track, i) => track.tick(states[i], columns, at, 0))[0]) harvest.late++;
    if (states[0].time === -Infinity) return;
    const [previous, present] = [Math.floor(before / slide), Math.floor(states[0].time / slide)];
    if (before === -Infinity) partition.firstSlide = present;
    else if (present > previous) {
      // An unbounded window is never empty, but has nothing new to say of a slide with no rows.
      const reach = Math.max(...this.tracks.map(({ window: { size } }) => (size === Infinity ? slide : size)));
      for (let number = previous; number < present && (number + 1) * slide - reach <= before; number++) {
        const end = (number + 1) * slide;
        const results = this.tracks.map((track, i) => track.result(states[i], end));
        harvest.slides.push({
          at,
          number: number - partition.firstSlide + 1,
          end,
          carried: partition.carried,
          results,
        });
        this.progress();
      }
    }
    this.tracks.forEach((track, i) => track.add(states[i], track.rowAt(columns, at), (present + 1) * slide));
    partition.carried = this.carried.map((column) => columns[column][at]);
  }
}
