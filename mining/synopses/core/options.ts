// Options that mean the same in every synopsis that takes them.
import type { Option } from '../../core/aggregate.js';

export const BOUNDS: Option = { type: 'boolean', default: false };
export const SEED: Option = { type: 'integer', default: 0 };

/** The chance that an answer lies outside its bounds. */
export const failure = (usual: number): Option => ({ type: 'number', default: usual, min: 0.0005, max: 0.5 });
export const error = (usual: number | null, min: number): Option => ({ type: 'number', default: usual, min, max: 0.5 });
