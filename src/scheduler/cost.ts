/** `argus_private.faded` goes on from a stored cost at the same rate. */
const FADE_MS = 3_600_000;

/** Time spent in about the last hour: older work counts for exponentially less. */
export class Cost {
  #milliseconds = 0;
  #at = performance.now();

  get milliseconds(): number {
    return this.#milliseconds * Math.exp((this.#at - performance.now()) / FADE_MS);
  }

  add(milliseconds: number): void {
    [this.#milliseconds, this.#at] = [this.milliseconds + milliseconds, performance.now()];
  }
}
