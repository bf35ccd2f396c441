import type { Bench } from './bench.js';

export type Target = { atMost: number } | { atLeast: number };

export interface Figure {
  label: string;
  value: number;
  unit: string;
  target?: Target;
  /** Drawn in the chart, beside the scenario's other such figures. */
  charted?: boolean;
}

export interface Scenario {
  title: string;
  /** What a reader must know to judge the figures. */
  method: string;
  run(bench: Bench): Promise<Figure[]>;
}

export function figure(label: string, value: number, unit: string, target?: Target): Figure {
  return { label, value, unit, target };
}

export function milliseconds(label: string, value: number): Figure {
  return figure(label, value, 'ms');
}

export function charted(label: string, value: number): Figure {
  return { ...milliseconds(label, value), charted: true };
}

export function ratio(label: string, value: number, base: number, target?: Target): Figure {
  return figure(label, value / base, 'x', target);
}

/** The usual three figures for a write with Argus against the same write without. */
export function againstBare(what: string, watched: { total: number }, bare: { total: number }): Figure[] {
  return [
    milliseconds(`${what}: bare`, bare.total),
    milliseconds(`${what}: write plus wait`, watched.total),
    ratio(`${what}: against bare`, watched.total, bare.total),
  ];
}
