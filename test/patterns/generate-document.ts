import type { Random } from '../tools/random.js';

export const TAGS = ['a', 'b', 'c'];
export const ATTRIBUTES = ['k', 'n'];
export const TEXTS = ['1', '01', '2', '10', 'x', 'y z'];

/** Only `c` is sure to hold nothing but text, so paths compare no other element. */
export function randomDocument(random: Random, depth: number, tag = random.pick(['a', 'b'])): string {
  const attributes = ATTRIBUTES.filter(() => random.chance(0.4)).map((name) => ` ${name}="${random.pick(TEXTS)}"`);
  const text = (probability: number) => (random.chance(probability) ? random.pick(TEXTS) : '');
  const children =
    tag === 'c' || depth === 0
      ? []
      : random.several(1, 4, () => text(0.2) + randomDocument(random, depth - 1, random.pick(TAGS)));
  return `<${tag}${attributes.join('')}>${children.join('')}${text(tag === 'c' ? 1 : 0.3)}</${tag}>`;
}
