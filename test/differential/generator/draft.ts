import { Random } from '../../tools/random.js';
import { literal, type Type } from '../values.js';

/** Alternatives by the name under which reports count them. A weight of 0 or `false` rules one out. */
export type Options<T> = Record<string, [weight: number | false, make: () => T]>;

export interface Seeds {
  /** Decides the whole query. */
  shape: number;
  /** Changes some of its constants and nothing else. */
  variant?: number;
  /** Shapes of subqueries that other queries contain too. */
  shared: number[];
}

/** The choices made while one query is written. No choice of shape may depend on a constant. */
export class Draft {
  readonly constructs = new Set<string>();
  random: Random;
  /** How many more tables the query may name, which bounds the work of running it. */
  budget: number;
  #variant?: Random;
  #aliases = 0;

  constructor(
    private readonly seeds: Seeds,
    private readonly now: number,
  ) {
    this.random = new Random(seeds.shape);
    this.budget = this.random.pick([1, 2, 2, 3, 3, 4, 5]);
    if (seeds.variant !== undefined) this.#variant = new Random(seeds.variant);
  }

  choose<T>(options: Options<T>): T {
    const [name, [, make]] = this.random.weighted(Object.entries(options), ([, [weight]]) => weight || 0);
    this.constructs.add(name);
    return make();
  }

  /** The text of a clause with the given probability, otherwise nothing. */
  maybe(construct: string, probability: number, make: () => string) {
    if (!this.random.chance(probability)) return '';
    this.constructs.add(construct);
    return make();
  }

  alias(prefix: string) {
    return `${prefix}${++this.#aliases}`;
  }

  constant(type: Type) {
    return this.#vary((random) => literal(random, type, this.now));
  }

  constantAmong<T>(values: readonly T[]) {
    return this.#vary((random) => random.pick(values));
  }

  /** Runs `make` with choices that other queries make too. */
  shared<T>(make: () => T): T {
    const { random, budget } = this;
    this.random = new Random(random.pick(this.seeds.shared));
    this.budget = 2;
    const made = make();
    this.random = random;
    this.budget = budget - 2;
    return made;
  }

  #vary<T>(draw: (random: Random) => T): T {
    const original = draw(this.random);
    return this.#variant?.chance(0.5) ? draw(this.#variant) : original;
  }
}
