// The selectors that read one node's rows, and the predicate index over them.
// PostgreSQL computes the features of a batch, the index offers candidates, and PostgreSQL tests those.
import { takeTurns } from '../../../common/event-loop.js';
import type { Batch, Rows } from '../../../rete/delta/batch.js';
import { featuresSql, type Output, selectionSql, type Selector } from '../../../rete/delta/selection.js';
import { fill, literals } from '../../../rete/expr/template.js';
import { readNumbers, readTexts } from '../../../rete/index/cells.js';
import { leavesOf } from '../../../rete/index/formula.js';
import { type IndexFeature, PredicateIndex } from '../../../rete/index/predicate-index.js';
import { Overrun, type Statements } from '../../database/statements.js';
import { findFailing, findSlow, layTo } from './culprits.js';
import { formulasOf } from './formulas.js';

/** For this few, testing every row costs less than the index does. */
const FEW = 3;
const FILED_AT_ONCE = 2000;
/** A selector that is offered more than this share of a large batch is tested against all of it, which is cheaper. */
const DENSE_SHARE = 0.3;
const DENSE_ROWS = 200;
const MAX_CANDIDATES = 2_000_000;
/** Small slices pass through the same memory one after another, where large ones would each need fresh pages. */
const SLICE_ROWS = 512;
const SLICES_PER_FETCH = { withTexts: 32, without: 256 };
/** The most bytes that one text feature takes in a slice. Longer texts are offered to all who search them. */
const SLICE_BYTES = 8 * 2 ** 20;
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

  async #searchSlice(
    [addresses, ...values]: string[],
    features: readonly IndexFeature<Selector>[],
    offers: Offers,
  ): Promise<void> {
    const at = readNumbers(addresses);
    features.forEach((feature, i) => {
      if (feature.isText) feature.texts = readTexts(values[i]);
      else feature.numbers = readNumbers(values[i]);
    });
    for (let from = 0; from < at.length; from += ROWS_PER_SEARCH) {
      const to = Math.min(at.length, from + ROWS_PER_SEARCH);
      this.#index.search(from, to, (selector, row) => offers.add(selector, at[row]));
      await takeTurns();
    }
    for (const feature of features) feature.texts = feature.numbers = undefined;
  }

  #readersOf(features: readonly IndexFeature<Selector>[]): number[] {
    const texts = new Set(features.map(({ source }) => source.sql));
    const reads = ({ selection, args }: Selector): boolean =>
      leavesOf(selection.outline)
        .flatMap(({ feature, folded }) => (folded ? [feature, folded] : [feature]))
        .some((feature) => texts.has(fill(feature.sql, literals(args, selection.types))));
    return [...this.selectors.values()].filter(reads).map(({ id }) => id);
  }

  /** A feature is computed for every row, also for those that a profile's own guard keeps from it. So it may fail. */
  async #search(statements: Statements, batch: Batch): Promise<Offers['bySelector']> {
    const { features, unfiled } = this.#index;
    const offers = new Offers(Math.max(DENSE_ROWS, DENSE_SHARE * batch.count));
    for (const selector of unfiled) offers.bySelector.set(selector, null);
    if (features.length === 0) return offers.bySelector;
    const slices = Math.ceil(batch.count / SLICE_ROWS);
    const perFetch = SLICES_PER_FETCH[features.some(({ isText }) => isText) ? 'withTexts' : 'without'];
    const textLimit = Math.ceil((SLICE_BYTES * slices) / batch.count);
    const sql = (some: typeof features): string => featuresSql(batch, some, slices, textLimit);
    const fetch = `FETCH ${perFetch} FROM features`;
    const isLarge = slices > perFetch;
    const trial = (some: readonly IndexFeature<Selector>[]): string =>
      `SELECT FROM (${sql([...some])} OFFSET 0) AS _x WHERE _x IS NULL`;
    // Grouping reads all its input before it gives a row, so only the first fetch can fail.
    let rows = await statements
      .attempt<string[]>(isLarge ? `DECLARE features NO SCROLL CURSOR FOR ${sql(features)}; ${fetch}` : sql(features))
      .catch(async (error: unknown) => {
        if (!(error instanceof Overrun)) throw error;
        throw layTo(error, { dispatcher: this, ids: this.#readersOf(await findSlow(statements, features, trial)) });
      });
    if (rows instanceof Error) {
      const fail = async (some: readonly IndexFeature<Selector>[]): Promise<boolean> =>
        (await statements.attempt(trial(some))) instanceof Error;
      for (const feature of await findFailing(features, fail)) this.#index.rest(feature);
      return this.#search(statements, batch);
    }
    for (; rows.length > 0; rows = isLarge ? await statements.run<string[]>(fetch) : [])
      for (const slice of rows) await this.#searchSlice(slice, features, offers);
    if (isLarge) await statements.run('CLOSE features');
    return offers.bySelector;
  }

  async #candidates(statements: Statements, rows: Rows | Batch): Promise<Map<Selector, number[] | null>> {
    try {
      if (!('pick' in rows && (await this.prepare(statements))))
        return new Map([...this.selectors.values()].map((selector) => [selector, null]));
      return await this.#search(statements, rows);
    } catch (error) {
      throw layTo(error, { dispatcher: this, ids: [...this.selectors.keys()] });
    }
  }

  /**
   * Runs the statement that `use` makes of the query for the selected rows, and returns its first row.
   * If no row can be selected, it runs nothing. An error is laid to the profiles whose own SQL raises it.
   */
  async select<Row extends unknown[]>(
    statements: Statements,
    rows: Rows | Batch,
    clock: string,
    use: (query: string) => string,
    isWanted: (selector: Selector) => boolean = () => true,
  ): Promise<Row | undefined> {
    const candidates = [...(await this.#candidates(statements, rows))].filter(([selector]) => isWanted(selector));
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
