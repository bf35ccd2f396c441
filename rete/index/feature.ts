// A value that PostgreSQL computes once for each row, on behalf of all the profiles that test it,
// with what is filed under its values.
import type { ByRow } from './by-row.js';
import { isOverlong, type Numbers, type Texts } from './cells.js';
import type { FeatureSql } from './formula.js';
import { Intervals } from './intervals.js';
import { keyOf, Lists, pairKey } from './lists.js';
import { Needles } from './needles.js';

export class Feature<Item> {
  /** Whether it is computed. Until then, every test of it passes. */
  isActive = false;
  /** How many tests read it. */
  uses = 0;
  /** While it is not computed: the rows that were offered to profiles which test it, or are expected to be. */
  demand = 0;
  /** How many filings read it. */
  filings = 0;
  /** While it is computed: the candidates that it has ruled out since the last review. */
  refusals = 0;
  /** It raised an error on some row or did not pay, and is left alone until so many batches and rows have passed. */
  restsUntil = { batches: 0, rows: 0 };
  rests = 0;

  /** Its values in the rows at hand. */
  numbers: Numbers | undefined;
  texts: Texts | undefined;

  readonly byValue = new Lists<Item>();
  readonly intervals = new Intervals<Item>();
  readonly needles = new Needles<Item>();
  /** What is filed under a value of this feature together with one of another. */
  readonly pairs = new Map<Feature<Item>, Lists<Item>>();

  constructor(
    readonly source: FeatureSql,
    readonly isText: boolean,
  ) {}

  /** Takes its values in the next rows. */
  take(values: Numbers | Texts | undefined): void {
    this.numbers = values instanceof Float64Array ? values : undefined;
    this.texts = values instanceof Float64Array ? undefined : values;
  }

  /** One pass over the texts of all the rows. */
  #searchTexts(texts: Texts, { from, to, firstPass, items }: Hits<Item>): void {
    const { bytes, starts, ends } = texts;
    for (let row = from; row < to; row++) {
      if (!isOverlong(texts, row)) continue;
      for (const needle of this.needles.byText.values()) if (needle.items.length > 0) items.add(row, needle.items);
    }
    let row = from;
    this.needles.search(bytes, starts[from], ends[to - 1], (at, needle) => {
      if (at < starts[row]) row = from;
      while (row + 1 < to && starts[row + 1] <= at) row++;
      if (needle.reportedAt === firstPass + row || at + needle.bytes.length > ends[row]) return;
      needle.reportedAt = firstPass + row;
      items.add(row, needle.items);
    });
  }

  #searchNumbers(numbers: Numbers, { from, to, items }: Hits<Item>): void {
    const { byValue, intervals } = this;
    for (let row = from; row < to && byValue.size > 0; row++) {
      const found = Number.isNaN(numbers[row]) ? undefined : byValue.get(keyOf(numbers[row]));
      if (found) items.add(row, found);
    }
    intervals.search(numbers, from, to, items);
    for (const [other, lists] of this.pairs) {
      const others = other.numbers ?? numbers;
      for (let row = from; row < to; row++) {
        const found = lists.get(pairKey(numbers[row], others[row]));
        if (found) items.add(row, found);
      }
    }
  }

  /** Notes what is filed under the values of some rows. */
  search(hits: Hits<Item>): void {
    if (this.texts) this.#searchTexts(this.texts, hits);
    else if (this.numbers) this.#searchNumbers(this.numbers, hits);
  }
}

/** What the features found in the rows from `from` up to `to`. */
export interface Hits<Item> {
  readonly from: number;
  readonly to: number;
  /** Added to a row's number, it gives a number that no other row has had. */
  readonly firstPass: number;
  readonly items: ByRow<readonly Item[]>;
}
