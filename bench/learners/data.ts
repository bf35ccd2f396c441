// Labelled rows, each with its label first.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Row } from '../../mining/core/aggregate.js';
import { createRandom, uniform } from '../../mining/core/random.js';

export interface Dataset {
  name: string;
  rows: Row[];
  /** Neighbouring rows tend to share a label, so repeating the previous one is the accuracy to beat. */
  sticky?: boolean;
}

const VEGA = join(dirname(createRequire(import.meta.url).resolve('vega-datasets')), '../data');

/** For files with no quoted fields and the label last. A line with no number in it is a header, or blank. */
function readCsv(path: string, skippedColumns = 0): Row[] {
  const lines = new TextDecoder('utf-8', { fatal: true })
    .decode(readFileSync(path))
    .split('\n')
    .map((line) => line.trim().split(',').slice(skippedColumns));
  const rows = lines.map((fields): Row => [
    fields.at(-1) ?? null,
    ...fields.slice(0, -1).map((field) => (Number.isNaN(parseFloat(field)) ? null : Number(field))),
  ]);
  return rows.filter((row) => row.some((value) => typeof value === 'number'));
}

export function shuffled({ name, rows }: Dataset, seed: number): Dataset {
  const random = createRandom(seed);
  return {
    name: `${name}, shuffled`,
    rows: rows
      .map((row) => ({ row, key: uniform(random) }))
      .sort((a, b) => a.key - b.key)
      .map(({ row }) => row),
  };
}

/**
 * Six uniform features, of which three decide the label, with 5% noise. From row `changeAt` on, the rule is another.
 */
export function generated(count: number, seed: number, changeAt = Infinity): Dataset {
  const random = createRandom(seed);
  const rows = Array.from({ length: count }, (_, i): Row => {
    const x = Array.from({ length: 6 }, () => uniform(random));
    const high = i < changeAt ? x[0] + x[1] + x[2] / 2 > 1.25 : x[3] - x[0] + x[4] / 2 > 0.25;
    return [high === uniform(random) > 0.05 ? 'high' : 'low', ...x];
  });
  return { name: 'generated', rows };
}

/** Daily weather in Seattle and New York, from NOAA by way of vega-datasets. */
export function weather(): Dataset {
  return { name: 'weather', rows: readCsv(join(VEGA, 'weather.csv'), 2), sticky: true };
}

/** Nothing, unless ARGUS_BENCH_DATA names a directory with electricity.csv, iris.csv and heart_cleveland.csv. */
export function publicDatasets(): Dataset[] {
  const directory = process.env.ARGUS_BENCH_DATA;
  if (!directory) return [];
  const heart = readCsv(join(directory, 'heart_cleveland.csv'));
  return [
    { name: 'Electricity', rows: readCsv(join(directory, 'electricity.csv')), sticky: true },
    { name: 'Iris', rows: readCsv(join(directory, 'iris.csv')), sticky: true },
    // The usual task is to tell disease of any grade from none.
    { name: 'Heart Disease', rows: heart.map(([grade, ...features]) => [String(grade !== '0'), ...features]) },
    { name: 'Heart Disease in five grades', rows: heart },
  ];
}
