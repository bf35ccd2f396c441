import type { Random } from '../../tools/random.js';

/** Each line holds spellings that some collation or case folding confuses, or that a pattern must escape. */
const AWKWARD = [
  ['straße', 'STRASSE', 'strasse', 'STRAẞE'],
  ['İstanbul', 'istanbul', 'ISTANBUL', 'ıstanbul', 'i\u0307stanbul'],
  ['ırmak', 'IRMAK', 'irmak'],
  ['\u212Aelvin', 'kelvin', 'KELVIN'],
  ['ſecret', 'secret', 'SECRET'],
  ['ΟΔΥΣΣΕΥΣ', 'οδυσσευς', 'οδυσσευσ'],
  ['Москва', 'МОСКВА', 'москва'],
  ['caf\u00E9s', 'cafe\u0301s', 'CAF\u00C9S', 'cafes'],
  ['𐐀𐐁𐐂𐐃𐐄', '𐐨𐐩𐐪𐐫𐐬', 'pay😀load', '日本語の文'],
  ['ǅungla', 'ǆungla', 'Ǆungla', 'ﬁnance', 'finance'],
  ['100%off', '100xoff', '100off', 'top_up', 'topxup'],
  ['c:\\temp', 'c:temp', 'wow!', "o'brien", 'a.b.com', 'axbxcom', '(a|b)*', 'two\nlines'],
  ['running', 'runs', 'Run', 'the', 'and'],
  ['a', 'A', 'ab', 'I', 'ß', 'Ab12', 'A4071'],
];
const SYLLABLES = ['ka', 'ki', 'si', 'sa', 'ss', 'to', 'in', 'ri', 'mo', 'le', 'ban', 'dis'];

/** A whole number below `limit`; the small ones are much the likeliest. */
export const skewed = (random: Random, limit: number) => Math.floor((limit + 1) ** random.fraction()) - 1;

/** The words of one trial. Data uses a few often and most seldom, and rules look for any of them. */
export class Words {
  readonly #spellings: string[][];

  constructor(random: Random) {
    const invented = random.several(50, 50, () => [random.several(2, 5, () => random.pick(SYLLABLES)).join('')]);
    this.#spellings = random.shuffle([...AWKWARD, ...invented]);
  }

  /** A word for a row: at times one letter away from what rules look for. */
  written(random: Random) {
    const all = this.#spellings;
    const word = recase(random, random.pick(random.chance(0.5) ? all[skewed(random, all.length)] : random.pick(all)));
    if (random.chance(0.88)) return word;
    const letters = [...word];
    letters.splice(random.between(0, letters.length), random.between(0, 1), random.pick(['', 'x', '7', word]));
    return letters.join('') || word;
  }

  /** A word for a rule. */
  sought(random: Random) {
    return recase(random, random.pick(random.pick(random.chance(0.25) ? AWKWARD : this.#spellings)));
  }
}

function recase(random: Random, word: string) {
  if (random.chance(0.8)) return word;
  return random.chance(0.6) ? word.toUpperCase() : word.replace(/^./u, (first) => first.toUpperCase());
}
