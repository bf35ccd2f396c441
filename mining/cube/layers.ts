// The cube's dimensions: their columns, and their order along the popular path.
import { BadCall, type Call } from '../core/aggregate.js';

export interface Layers {
  /** The name of each dimension's column, and its place among the arguments, from the top of the path to the bottom. */
  readonly path: readonly { readonly name: string; readonly argument: number }[];
  /** How many of them the observation layer has. */
  readonly observed: number;
}

/** After the time and the measure. */
const FIRST_DIMENSION = 2;
const MAX_DIMENSIONS = 16;

/** A dimension that is an expression, or whose name is `taken`, is called by its position. */
export function layersOf(args: Call['arguments'], observation: string, taken: readonly string[]): Layers {
  const dimensions = args.slice(FIRST_DIMENSION).map(({ name }, i, all) => {
    const isFree =
      /^[\p{L}_][\p{L}\p{N}_ ]*$/u.test(name) &&
      !taken.includes(name) &&
      all.findIndex((other) => other.name === name) === i;
    return { name: isFree ? name : `dimension_${i + 1}`, argument: FIRST_DIMENSION + i };
  });
  if (dimensions.length > MAX_DIMENSIONS)
    throw new BadCall(`stream_cube has ${dimensions.length} dimensions, but may have at most ${MAX_DIMENSIONS}`);
  const names = observation
    .split(',')
    .map((name) => name.trim())
    .filter((name) => name !== '');
  const observed = new Set(
    names.map((wanted) => {
      const found =
        dimensions.find(({ name }) => name === wanted) ?? dimensions.find(({ name }) => name === wanted.toLowerCase());
      if (found) return found;
      throw new BadCall(
        `the observation layer of stream_cube names "${wanted}", which is not a dimension; ` +
          `choose from ${dimensions.map(({ name }) => name).join(', ')}`,
      );
    }),
  );
  return { path: [...new Set([...observed, ...dimensions])], observed: observed.size };
}
