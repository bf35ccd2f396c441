// Finds, for each row, the few formulas among thousands that may hold. It may offer too many, never too few.
//
// A row sets off the formulas that are filed under its values, and each of those is then evaluated whole.
// A formula that is often set off in vain is filed again, by how often its tests hold in the rows at hand.
import { groupBy, remember, required, uniqueBy } from '../../common/collections.js';
import { ByRow } from './by-row.js';
import { isOverlong } from './cells.js';
import { Feature } from './feature.js';
import {
  chooseFiling,
  combinedShare,
  file,
  type Filing,
  type Shares,
  type Test,
  type Trigger,
  UNFILED,
} from './filing.js';
import { type Formula, leavesOf, mapLeaves, type Term, type Tree } from './formula.js';

const MAX_FEATURES = 256;
/** A formula that needs more new features than this is not worth them, and would leave no room for the others. */
const MAX_NEW_FEATURES = 64;
/** Those that only narrow the candidates, and that nothing is filed under, stop at this many. */
const MAX_NARROWING_FEATURES = 48;
/** Computing a feature for all the rows costs about as much as having PostgreSQL test this share of them. */
const WORTHWHILE_DEMAND = 0.03;
const DEMAND_ROWS = 10_000;
const REVIEW_ROWS = 1000;
/** A formula makes do with the features that are computed anyway, unless others would be this many times better. */
const BETTER = 4;
const SAMPLE_ROWS = 128;
const FIRST_PATIENCE = 64;
const LAST_PATIENCE = 8192;
const FIRST_REST = 16;

class Filed<Key> {
  triggers: readonly Trigger<Filed<Key>>[] = [];
  /** The last pass that set it off. */
  pass = -1;
  /** In the present search, the place of the first row that set it off. */
  firstRow = -1;
  wasted = 0;
  patience = FIRST_PATIENCE;
  offered = 0;

  constructor(
    readonly key: Key,
    readonly tree: Tree<Test<Filed<Key>>>,
  ) {}
}

function isAmong(sorted: Float64Array, numbers: Float64Array, row: number): boolean {
  const value = numbers[row];
  for (let from = 0, to = sorted.length; from < to;) {
    const middle = (from + to) >> 1;
    if (sorted[middle] === value) return true;
    if (sorted[middle] < value) from = middle + 1;
    else to = middle;
  }
  return false;
}

/** A needle that something is filed under has been searched for already, if `firstPass` is that search's first. */
function passes<Item>(test: Test<Item>, row: number, firstPass: number): boolean {
  const { numbers, texts } = test.feature;
  switch (test.kind) {
    case 'contains': {
      if (!texts || isOverlong(texts, row)) return true;
      const { needle } = test;
      return (needle.items.length === 0 || needle.reportedAt >= firstPass) && needle.occursIn(texts, row);
    }
    case 'equal':
      return !numbers || isAmong(test.values, numbers, row);
    case 'range':
      return !numbers || (numbers[row] >= test.low && numbers[row] <= test.high);
  }
}

function holds<Item>(tree: Tree<Test<Item>>, row: number, firstPass: number): boolean {
  switch (tree.kind) {
    case 'all':
      for (const part of tree.parts) if (!holds(part, row, firstPass)) return false;
      return true;
    case 'any':
      for (const part of tree.parts) if (holds(part, row, firstPass)) return true;
      return false;
    default:
      if (passes(tree, row, firstPass)) return true;
      tree.feature.refusals++;
      return false;
  }
}

/** How often a test holds in some of the rows from `from` up to `to`. Its estimate counts as one more row. */
function sampledShare<Item>(test: Test<Item>, from: number, to: number): number {
  if (!test.feature.isActive) return Infinity;
  let [hits, rows] = [0, 0];
  for (let row = from; row < to; row += Math.ceil((to - from) / SAMPLE_ROWS), rows++) if (passes(test, row, -1)) hits++;
  return (hits + Math.min(1, test.share)) / (rows + 1);
}

/** Testing such a formula on every row costs less than fetching numbers that no other formula needs. */
function sharesNothing<Key>({ tree }: Filed<Key>): boolean {
  const byFeature = groupBy(leavesOf(tree), ({ feature }) => feature);
  return [...byFeature].every(([{ isText, uses }, tests]) => !isText && uses === tests.length);
}

export type IndexFeature<Key> = Feature<Filed<Key>>;

export class PredicateIndex<Key> {
  /** Those with nothing to be filed under, which must be tested against every row. */
  readonly unfiled = new Set<Key>();
  readonly #filed = new Map<Key, Filed<Key>>();
  readonly #features = new Map<string, IndexFeature<Key>>();
  readonly #active = new Set<IndexFeature<Key>>();
  readonly #resting = new Set<IndexFeature<Key>>();
  readonly #offered = new Set<Filed<Key>>();
  readonly #estimate: Shares<Filed<Key>> = ({ feature, share }) => (feature.isActive ? share : Infinity);
  readonly #hits = new ByRow<readonly Filed<Key>[]>();
  /** For each formula that a search has set off, a chain of rows. */
  readonly #chains = { rows: [] as number[], next: [] as number[] };
  /** The features that have been computed for all the rows since the last review. */
  #reviewed: readonly IndexFeature<Key>[] = [];
  #hasNewFeatures = false;
  #pass = 0;
  #batches = 0;
  #rowsSinceReview = 0;

  add(key: Key, formula: Formula): void {
    const filed = new Filed(
      key,
      mapLeaves(formula, (term) => this.#acquire(term)),
    );
    this.#filed.set(key, filed);
    this.#place(filed);
    this.#noteDemand(filed, combinedShare(filed.tree, this.#estimate) * DEMAND_ROWS);
  }

  delete(key: Key): void {
    const filed = this.#filed.get(key);
    if (!filed) return;
    this.#file(filed, UNFILED);
    for (const test of leavesOf(filed.tree)) this.#release(test);
    this.#offered.delete(filed);
    this.#filed.delete(key);
    this.unfiled.delete(key);
  }

  #acquire(term: Term): Test<Filed<Key>> {
    const { share } = term;
    const isText = term.kind === 'contains';
    const feature = remember(this.#features, term.feature.sql, () => new Feature(term.feature, isText));
    feature.uses++;
    if (term.kind === 'equal')
      return { kind: 'equal', feature, share, values: Float64Array.from(new Set(term.values)).sort() };
    if (term.kind === 'range') return { kind: 'range', feature, share, low: term.low, high: term.high };
    return { kind: 'contains', feature, share, needle: feature.needles.acquire(term.needle) };
  }

  #release(test: Test<Filed<Key>>): void {
    const { feature } = test;
    if (test.kind === 'contains') feature.needles.release(test.needle);
    if (--feature.uses > 0) return;
    this.#features.delete(feature.source.sql);
    this.#active.delete(feature);
    this.#resting.delete(feature);
  }

  #activate(feature: IndexFeature<Key>): void {
    feature.isActive = true;
    this.#active.add(feature);
    this.#hasNewFeatures = true;
  }

  /** Files it by estimates, and starts computing the features that this takes. */
  #place(filed: Filed<Key>): void {
    const hasRoom = this.#active.size < MAX_FEATURES;
    const [present, best] = [
      this.#estimate,
      ({ feature, share }: Test<Filed<Key>>) =>
        feature.isActive || (hasRoom && !this.#resting.has(feature)) ? share : Infinity,
    ].map((shares) => chooseFiling(filed.tree, shares));
    const wanted = new Set(best.triggers.flat().flatMap(({ feature }) => (feature.isActive ? [] : [feature])));
    const makesDo = present.share <= BETTER * best.share || wanted.size > MAX_NEW_FEATURES || sharesNothing(filed);
    if (!makesDo) for (const feature of wanted) this.#activate(feature);
    this.#file(filed, makesDo ? present : best);
  }

  #file(filed: Filed<Key>, { triggers, share }: Filing<Filed<Key>>): void {
    for (const trigger of filed.triggers) file(trigger, filed, 'delete');
    for (const trigger of triggers) file(trigger, filed, 'add');
    for (const { feature } of filed.triggers.flat()) feature.filings--;
    for (const { feature } of triggers.flat()) feature.filings++;
    filed.triggers = triggers;
    if (share < Infinity) this.unfiled.delete(filed.key);
    else this.unfiled.add(filed.key);
  }

  /** Starts computing a feature once the candidates that it might rule out cost more than it does. */
  #noteDemand(filed: Filed<Key>, rows: number): void {
    if (this.unfiled.has(filed.key)) return;
    for (const { feature, share } of uniqueBy(leavesOf(filed.tree), (test) => test.feature)) {
      if (feature.isActive || feature.source.isCostly || this.#resting.has(feature)) continue;
      feature.demand += rows * (1 - Math.min(1, share));
      if (feature.demand >= WORTHWHILE_DEMAND * DEMAND_ROWS && this.#active.size < MAX_NARROWING_FEATURES)
        this.#activate(feature);
    }
  }

  #placeUsersOf(feature: IndexFeature<Key>): void {
    for (const filed of this.#filed.values())
      if (leavesOf(filed.tree).some((test) => test.feature === feature)) this.#place(filed);
  }

  /** Stops computing a feature, for twice as many batches as the last time. Those must average `rowsEach` rows. */
  rest(feature: IndexFeature<Key>, rowsEach = 0): void {
    const batches = FIRST_REST * 2 ** feature.rests++;
    feature.isActive = false;
    feature.restsUntil = { batches: this.#batches + batches, rows: this.#pass + batches * rowsEach };
    this.#active.delete(feature);
    this.#resting.add(feature);
    if (feature.filings > 0) this.#placeUsersOf(feature);
  }

  /** Learns from the batches so far. The features and the unfiled keys then stay as they are for the next one. */
  review(): void {
    this.#batches++;
    for (const feature of this.#resting) {
      if (feature.restsUntil.batches > this.#batches || feature.restsUntil.rows > this.#pass) continue;
      this.#resting.delete(feature);
      this.#placeUsersOf(feature);
    }
    for (const key of this.#hasNewFeatures ? [...this.unfiled] : [])
      this.#place(required(this.#filed.get(key), 'a key'));
    this.#hasNewFeatures = false;
    if (this.#rowsSinceReview < REVIEW_ROWS) return;
    const worthwhile = (WORTHWHILE_DEMAND * this.#rowsSinceReview) / 2;
    for (const feature of this.#reviewed)
      if (this.#active.has(feature) && feature.filings === 0 && feature.refusals < worthwhile)
        this.rest(feature, REVIEW_ROWS);
    for (const feature of this.#features.values()) feature.demand = feature.refusals = 0;
    for (const filed of this.#offered) {
      this.#noteDemand(filed, (filed.offered / this.#rowsSinceReview) * DEMAND_ROWS);
      filed.offered = 0;
    }
    this.#offered.clear();
    this.#reviewed = [...this.#active];
    this.#rowsSinceReview = 0;
  }

  /** The features whose values `search` needs. */
  get features(): IndexFeature<Key>[] {
    return [...this.#active];
  }

  /** The formulas that some rows set off, each with its chain of those rows. */
  #setOff(from: number, to: number): Filed<Key>[] {
    const [items, { rows, next }] = [this.#hits, this.#chains];
    const firstPass = this.#pass + 1 - from;
    this.#pass += to - from;
    items.reset(from, to);
    for (const feature of this.#active) feature.search({ from, to, firstPass, items });
    const found: Filed<Key>[] = [];
    for (let row = to - 1, size = 0; row >= from; row--) {
      for (let at = items.last(row); at >= 0; at = items.before[at]) {
        for (const filed of items.values[at]) {
          if (filed.pass === firstPass + row) continue;
          if (filed.firstRow < 0) found.push(filed);
          rows[size] = row;
          next[size] = filed.firstRow;
          filed.pass = firstPass + row;
          filed.firstRow = size++;
        }
      }
    }
    return found;
  }

  /**
   * Offers the rows from `from` up to `to`, of those whose values the features hold, to the keys that may match.
   * A formula is tested on all its rows in turn, while it is in the processor's cache.
   */
  search(from: number, to: number, offer: (key: Key, row: number) => void): void {
    const [firstPass, { rows, next }] = [this.#pass + 1, this.#chains];
    const impatient: Filed<Key>[] = [];
    for (const filed of this.#setOff(from, to)) {
      for (let at = filed.firstRow; at >= 0; at = next[at]) {
        if (holds(filed.tree, rows[at], firstPass)) {
          if (filed.offered++ === 0) this.#offered.add(filed);
          offer(filed.key, rows[at]);
        } else if (++filed.wasted === filed.patience) {
          impatient.push(filed);
        }
      }
      filed.firstRow = -1;
    }
    this.#rowsSinceReview += to - from;
    for (const filed of impatient) {
      this.#file(
        filed,
        chooseFiling(filed.tree, (test) => sampledShare(test, from, to)),
      );
      [filed.wasted, filed.patience] = [0, Math.min(LAST_PATIENCE, 2 * filed.patience)];
    }
  }
}
