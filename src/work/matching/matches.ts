import { type HeldArray, heldSql, holdSql } from '../../../rete/delta/held.js';
import type { Selector } from '../../../rete/delta/selection.js';
import type { Dispatcher, Selecting } from './dispatcher.js';

/** Profiles' matches, gathered inside one transaction so that they can be settled together. */
export class Matches {
  count = 0;
  readonly #held: HeldArray[] = [];
  #statements = 0;

  /** It stops gathering just past `most`. */
  constructor(
    readonly name: string,
    readonly most: number,
  ) {}

  get isOverfull(): boolean {
    return this.count > this.most;
  }

  /** Returns whether PostgreSQL had any candidates to test. */
  async gather(
    dispatcher: Dispatcher,
    selecting: Selecting,
    isWanted?: (selector: Selector) => boolean,
  ): Promise<boolean> {
    const array = { name: `${this.name}_${this.#statements++}`, type: 'argus_private.match[]' };
    const use = (query: string): string =>
      `SELECT cardinality(_a.found), CASE WHEN _a.found <> '{}' THEN ${holdSql(array, '_a.found')} END
       FROM (SELECT ARRAY(SELECT CAST(ROW(_x.c0, _x.c1, _x.c2, _x.w) AS argus_private.match) FROM (${query}) AS _x
         LIMIT ${Math.max(0, this.most - this.count) + 1}) AS found OFFSET 0) AS _a`;
    const [count] = (await dispatcher.select<[number]>(selecting, use, isWanted)) ?? [];
    if (count === undefined) return false;
    if (count > 0) this.#held.push(array);
    this.count += count;
    return true;
  }

  /** An array of them all. */
  get sql(): string {
    const [only, ...more] = this.#held;
    if (only && more.length === 0) return heldSql(only);
    const names = `CAST('{${this.#held.map(({ name }) => name).join(',')}}' AS text[])`;
    return `ARRAY(
      SELECT unnest(argus_private.held(name, CAST(NULL AS argus_private.match[]))) FROM unnest(${names}) AS name)`;
  }
}
