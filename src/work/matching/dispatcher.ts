// The selectors that read one node's rows, and the predicate index over them.
// PostgreSQL computes the features of a batch, the index offers candidates, and PostgreSQL tests those.
import { takeTurns } from '../../../common/event-loop.js';
import type { Batch, Rows, Scan } from '../../../rete/delta/batch.js';
import { type Output, selectionSql, type Selector } from '../../../rete/delta/selection.js';
import { fill, literals } from '../../../rete/expr/template.js';
import { readNumbers } from '../../../rete/index/cells.js';
import { leavesOf } from '../../../rete/index/formula.js';
import { type IndexFeature, PredicateIndex } from '../../../rete/index/predicate-index.js';
import { Overrun, type Statements } from '../../database/statements.js';
import { findFailing, findSlow, layTo } from './culprits.js';
import { FeatureError, fetchSlices, readSlice, slicesSql } from './features.js';
import { formulasOf } from './formulas.js';
import type { SharedFeatures, Slices } from './shared-features.js';

/** Some rows to select from, in an open transaction. */
export interface Selecting {
  readonly statements: Statements;
  readonly rows: Rows | Batch;
  /** The SQL for `now()`. */
  readonly clock: string;
  readonly shared?: SharedFeatures;
}

/** For this few, testing every row costs less than the index does. */
const FEW = 3;
const FILED_AT_ONCE = 2000;
/** A selector that is offered more than this share of a large batch is tested against all of it, which is cheaper. */
const DENSE_SHARE = 0.3;
const DENSE_ROWS = 200;
const MAX_CANDIDATES = 2_000_000;
/** The index learns, and the event loop may get a turn, after this many rows. */
const ROWS_PER_SEARCH = 512;

/** The candidates of one batch. */
class Offers {
  readonly bySelector = new Map<Selector, number[] | null>();
  #count = 0;

  constructor(readonly most: number) {}

  add(selector: Selector, address: number): void {
    const addresses = this.bySelector.get(selector);
    if (addresses === null) return;
    this.#count++;
    if (!addresses) this.bySelector.set(selector, [address]);
    else if (addresses.push(address) > this.most || this.#count > MAX_CANDIDATES) {
      this.#count -= addresses.length;
      this.bySelector.set(selector, null);
    }
  }
}

export class Dispatcher {
  readonly selectors = new Map<number, Selector>();
  readonly #index = new PredicateIndex<Selector>();
  /** Those that are not in the index yet. */
  readonly #waiting = new Set<Selector>();

  constructor(readonly output: Output) {}

  add(selector: Selector): void {
    this.selectors.set(selector.id, selector);
    this.#waiting.add(selector);
  }

  delete(id: number): void {
    const selector = this.selectors.get(id);
    if (!selector) return;
    this.selectors.delete(id);
    this.#waiting.delete(selector);
    this.#index.delete(selector);
  }

  get isPrepared(): boolean {
    return this.selectors.size <= FEW || this.#waiting.size === 0;
  }

  /** Files the newcomers. Returns whether the index has anything to search. */
  async prepare(statements: Statements): Promise<boolean> {
    if (this.selectors.size <= FEW) return false;
    for (const waiting = [...this.#waiting]; waiting.length > 0;) {
      const some = waiting.splice(0, FILED_AT_ONCE);
      const formulas = await formulasOf(statements, some);
      some.forEach((selector, i) => this.#waiting.delete(selector) && this.#index.add(selector, formulas[i]));
    }
    this.#index.review();
    return this.#index.unfiled.size < this.selectors.size;
  }

  async #searchSlices(
    slices: Slices,
    features: readonly IndexFeature<Selector>[],
    offer: (selector: Selector, address: number) => void,
  ): Promise<void> {
    for await (const { addresses, values } of slices) {
      const at = readNumbers(addresses);
      features.forEach((feature, i) => feature.take(values[i]));
      for (let from = 0; from < at.length; from += ROWS_PER_SEARCH) {
        const to = Math.min(at.length, from + ROWS_PER_SEARCH);
        this.#index.search(from, to, (selector, row) => offer(selector, at[row]));
        await takeTurns();
      }
      for (const feature of features) feature.take(undefined);
    }
  }

  #readersOf(features: readonly IndexFeature<Selector>[]): number[] {
    const texts = new Set(features.map(({ source }) => source.sql));
    const reads = ({ selection, args }: Selector): boolean =>
      leavesOf(selection.outline)
        .flatMap(({ feature, folded }) => (folded ? [feature, folded] : [feature]))
        .some((feature) => texts.has(fill(feature.sql, literals(args, selection.types))));
    return [...this.selectors.values()].filter(reads).map(({ id }) => id);
  }

  async #search(statements: Statements, batch: Batch, shared?: SharedFeatures): Promise<Offers['bySelector']> {
    const { features, unfiled } = this.#index;
    const offers = new Offers(Math.max(DENSE_ROWS, DENSE_SHARE * batch.count));
    for (const selector of unfiled) offers.bySelector.set(selector, null);
    if (features.length === 0) return offers.bySelector;
    const fetch = (some: readonly IndexFeature<Selector>[]): Slices => fetchSlices(statements, batch, some);
    const trial = (some: readonly IndexFeature<Selector>[]): string =>
      `SELECT FROM (${slicesSql(batch, some)} OFFSET 0) AS _x WHERE _x IS NULL`;
    try {
      const slices = (await shared?.slices(batch, features, fetch)) ?? fetch(features);
      await this.#searchSlices(slices, features, (selector, address) => offers.add(selector, address));
      return offers.bySelector;
    } catch (error) {
      if (error instanceof Overrun)
        layTo(error, { dispatcher: this, ids: this.#readersOf(await findSlow(statements, features, trial)) });
      if (!(error instanceof FeatureError)) throw error;
      const fail = async (some: readonly IndexFeature<Selector>[]): Promise<boolean> =>
        (await statements.attempt(trial(some))) instanceof Error;
      for (const feature of await findFailing(features, fail)) this.#index.rest(feature);
      return this.#search(statements, batch, shared);
    }
  }

  /** Whether every selector is filed in the index, so that the index alone can rule a row out. */
  get isAllFiled(): boolean {
    return this.selectors.size > FEW && this.#waiting.size === 0 && this.#index.unfiled.size === 0;
  }

  /** Whether the index offers any of a few rows to a selector. `run` returns the rows of a query. */
  async offersAny(run: (query: string) => Promise<string[][]>, rows: Scan, shared?: SharedFeatures): Promise<boolean> {
    this.#index.review();
    if (!this.isAllFiled) return true;
    const { features } = this.#index;
    if (features.length === 0) return false;
    const fetch = async (some: readonly IndexFeature<Selector>[]): Promise<Slices> =>
      (await run(slicesSql(rows, some))).map((row) => readSlice(row, some));
    let offers = 0;
    await this.#searchSlices(
      await (shared?.slices(rows, features, fetch) ?? fetch(features)),
      features,
      () => offers++,
    );
    return offers > 0;
  }

  async #candidates({ statements, rows, shared }: Selecting): Promise<Offers['bySelector']> {
    try {
      if (!('pick' in rows && (await this.prepare(statements))))
        return new Map([...this.selectors.values()].map((selector) => [selector, null]));
      return await this.#search(statements, rows, shared);
    } catch (error) {
      throw layTo(error, { dispatcher: this, ids: [...this.selectors.keys()] });
    }
  }

  /**
   * Runs the statement that `use` makes of the query for the selected rows, and returns its first row.
   * If no row can be selected, it runs nothing. An error is laid to the profiles whose own SQL raises it.
   */
  async select<Row extends unknown[]>(
    selecting: Selecting,
    use: (query: string) => string,
    isWanted: (selector: Selector) => boolean = () => true,
  ): Promise<Row | undefined> {
    const { statements, rows, clock } = selecting;
    const candidates = [...(await this.#candidates(selecting))].filter(([selector]) => isWanted(selector));
    if (candidates.length === 0) return undefined;
    const query = (some: Iterable<[Selector, number[] | null]>): string =>
      selectionSql(rows, new Map(some), this.output, clock);
    let suspects: readonly (typeof candidates)[number][] = candidates;
    const trial = (some: typeof suspects): string => `SELECT count(_x) FROM (${query(some)}) AS _x`;
    try {
      const result = await statements.attempt<Row>(use(query(candidates)));
      if (!(result instanceof Error)) return result.at(0);
      const fail = async (some: typeof suspects): Promise<boolean> =>
        (await statements.attempt(trial(some))) instanceof Error;
      suspects = await findFailing(candidates, fail);
      throw result;
    } catch (error) {
      if (error instanceof Overrun) suspects = await findSlow(statements, candidates, trial);
      throw layTo(error, { dispatcher: this, ids: suspects.map(([{ id }]) => id) });
    }
  }
}
