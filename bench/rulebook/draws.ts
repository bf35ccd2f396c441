import { createHash } from 'node:crypto';

const md5 = (text: string): string => createHash('md5').update(text).digest('hex');

/** As `word` in draws.sql. */
export function word(n: number): string {
  return md5(String(n))
    .slice(0, 6 + (n % 4))
    .replace(/\d/g, (digit) => 'hilmnorstu'[Number(digit)]);
}

export function quoted(items: (string | number)[]): string {
  return items.map((item) => `'${item}'`).join(', ');
}

export function anyOf(terms: string[]): string {
  return terms.length === 1 ? terms[0] : `(${terms.join(' OR ')})`;
}

/** Choices that a seed fixes. */
export class Draws {
  private count = 0;

  constructor(private readonly seed: number) {}

  readonly below = (limit: number): number => parseInt(md5(`${this.seed}:${this.count++}`).slice(0, 8), 16) % limit;

  readonly pick = <T>(choices: T[]): T => choices[this.below(choices.length)];

  readonly some = <T>(least: number, most: number, make: () => T): T[] =>
    Array.from({ length: least + this.below(most - least + 1) }, make);

  readonly shuffled = <T>(items: T[]): T[] =>
    items
      .map((item) => ({ item, place: this.below(1e6) }))
      .sort((a, b) => a.place - b.place)
      .map(({ item }) => item);

  /** What a few of `makers` make, each at most once. */
  readonly someOf = <T>(least: number, most: number, makers: (() => T)[]): T[] =>
    this.shuffled(makers)
      .slice(0, least + this.below(most - least + 1))
      .map((make) => make());

  /** A word that few rows hold, or more often none. */
  readonly rareWord = (): string => word(10_000 + this.below(60_000));
}
