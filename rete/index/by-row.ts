/**
 * A list of values for each row of a range, filled in any order of rows.
 * It is used again and again, and makes no garbage.
 */
export class ByRow<Value> {
  readonly values: Value[] = [];
  /** For each value, the one before it in its row, or -1. */
  readonly before: number[] = [];
  #last = new Int32Array();
  #from = 0;
  #size = 0;

  reset(from: number, to: number): void {
    if (this.#last.length < to - from) this.#last = new Int32Array(to - from);
    this.#last.fill(-1);
    [this.#from, this.#size] = [from, 0];
  }

  add(row: number, value: Value): void {
    this.values[this.#size] = value;
    this.before[this.#size] = this.#last[row - this.#from];
    this.#last[row - this.#from] = this.#size++;
  }

  /** The place of a row's last value, or -1. */
  last(row: number): number {
    return this.#last[row - this.#from];
  }
}
