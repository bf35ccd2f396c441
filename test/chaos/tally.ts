/** What any number of seeds have been through. */
export class Tally {
  faults = 0;
  checks = 0;
  events = 0;
  readonly #kinds = new Map<string, number>();
  readonly #moments = new Map<string, number>();

  /** `moment` is what the engine was last seen doing. */
  struck(kind: string, moment: string): void {
    this.faults++;
    this.#kinds.set(kind, (this.#kinds.get(kind) ?? 0) + 1);
    this.#moments.set(moment, (this.#moments.get(moment) ?? 0) + 1);
  }

  summary(): string {
    const list = (counts: Map<string, number>) =>
      [...counts].sort().map(([name, count]) => `${String(count).padStart(8)}  ${name}`);
    return [
      'Faults by kind:',
      ...list(this.#kinds),
      'Faults by what the engine was doing:',
      ...list(this.#moments),
      `${this.faults} faults, ${this.checks} checks passed, ${this.events} events`,
    ].join('\n');
  }
}
