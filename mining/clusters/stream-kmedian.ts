// STREAM (Guha, Mishra, Motwani and O'Callaghan, 2000).
// Each chunk of points is replaced by 2k medians, weighted by the points that they stand for.
// A chunk of such medians is replaced in the same way, a level up. The k clusters are the medians of all that is held.
import { BadCall } from '../core/aggregate.js';
import { createRandom, type Random } from '../core/random.js';
import { BY_CENTRES, CENTROID_OPTIONS, type CentroidOptions, isDue } from './centroids.js';
import type { Clusterer } from './clusterer.js';
import { absorb, appendGroups, createGroups, extend, type Groups } from './groups.js';
import { fitMedians } from './medians.js';

interface Options extends CentroidOptions {
  readonly chunk: number | null;
}

interface Model {
  readonly centres: Groups;
  /** Level 0 holds points, and each other level the medians of the one below. */
  readonly levels: Groups[];
  readonly random: Random;
  rows: number;
  fittedAt: number;
}

const CHUNKS_BETWEEN_FITS = 4;

function reduce({ centres: { dimensions, count: k }, levels, random }: Model, chunk: number): void {
  for (let level = 0; levels[level].count >= chunk; level++) {
    const medians = createGroups(dimensions, 2 * k);
    // As in the paper, points are only sampled, which is fast, and the far fewer medians get a local search.
    fitMedians(levels[level], medians, level === 0 ? 0 : medians.count, random);
    levels[level].count = 0;
    appendGroups((levels[level + 1] ??= createGroups(dimensions)), medians);
  }
}

function refit(model: Model, swapsForEachCentre: number): void {
  const { centres, levels, random } = model;
  const held = createGroups(centres.dimensions);
  for (const level of levels) appendGroups(held, level);
  fitMedians(held, centres, swapsForEachCentre * centres.count, random);
  model.fittedAt = model.rows;
}

export const streamKmedian: Clusterer<Model, Options> = {
  name: 'stream_kmedian',
  options: { ...CENTROID_OPTIONS, chunk: { type: 'integer', default: null, min: 4, max: 1_000_000 } },
  prepare({ k, seed, chunk: given }, dimensions, { size, slide }) {
    const chunk = given ?? Math.max(200, 40 * k);
    if (chunk < 4 * k)
      throw new BadCall(
        `the option "chunk" of stream_kmedian is ${chunk}, but must be at least 4 times k, which is ${4 * k}`,
      );
    if (size !== Infinity && slide === null)
      throw new BadCall(
        'stream_kmedian cannot forget a row, so it would cluster the whole window again for each one; add a SLIDE, ' +
          'use OVER (), or use kmeans',
      );
    return {
      ...BY_CENTRES,
      create: () => ({
        centres: createGroups(dimensions, k),
        levels: [createGroups(dimensions)],
        random: createRandom(seed),
        rows: 0,
        fittedAt: 0,
      }),
      learn(model, point) {
        const [points] = model.levels;
        absorb(points, extend(points), point, 0, 1, 0);
        reduce(model, chunk);
        if (isDue(++model.rows - model.fittedAt, model.rows, CHUNKS_BETWEEN_FITS * chunk)) refit(model, 0.5);
      },
      endSlide: (model) => refit(model, 8),
    };
  },
};
