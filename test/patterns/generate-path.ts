import type { Random } from '../tools/random.js';
import { ATTRIBUTES, TAGS, TEXTS } from './generate-document.js';
import {
  type Axis,
  chain,
  compare,
  COMPARISONS,
  exists,
  join,
  kleene,
  negate,
  type Path,
  type Predicate,
  step,
} from './reference-path.js';

/** Within XPath 1.0, unless `extended`. */
export function randomPath(random: Random, extended: boolean): Path {
  const down = () => random.pick<Axis>(['/', '/', '//']);
  const anyAxis = () =>
    random.chance(0.75) ? down() : extended && random.chance(0.7) ? '/next-sibling::' : '/following-sibling::';
  const element = (axis: Axis, depth: number) =>
    step(
      axis,
      random.pick([...TAGS, 'a', 'b', '*', '*']),
      depth > 0 && random.chance(0.4) ? random.several(1, random.pick([1, 1, 2]), () => predicate(depth - 1)) : [],
    );
  const leaf = (...others: string[]) =>
    step(down(), random.pick([...ATTRIBUTES.map((name) => `@${name}`), '@*', 'text()', ...others]));

  function predicate(depth: number): Predicate {
    const elements = (least: number) => random.several(least, least + 1, () => element(anyAxis(), depth));
    const simple = random.chance(0.4)
      ? exists(chain(random.chance(0.7) ? elements(1) : [leaf()]))
      : compare(
          chain([...elements(0), leaf('c')]),
          random.pick(COMPARISONS),
          random.chance(0.5) ? random.pick(TEXTS) : random.pick([1, 2, 1.5, 10]),
        );
    const signed = random.chance(0.25) ? negate(simple) : simple;
    return random.chance(0.25) ? join(signed, random.pick(['and', 'or'] as const), predicate(depth)) : signed;
  }

  const repeated = () =>
    kleene(
      chain(random.several(1, 2, () => element(random.pick(['/', '/next-sibling::'] as const), 1))),
      random.pick(['*', '+'] as const),
    );
  return chain([
    element(random.chance(0.75) ? '//' : '/', 2),
    ...random.several(Number(extended), 2, () => (extended && random.chance(0.5) ? repeated() : element(anyAxis(), 2))),
    ...random.several(0, 1, () => leaf()),
  ]);
}
