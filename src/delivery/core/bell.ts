/** Lets one task rest until it is rung. A ring that comes while the task is working cuts its next rest short. */
export class Bell {
  #hasRung = false;
  #wake: (() => void) | undefined;

  readonly ring = (): void => {
    this.#hasRung = true;
    this.#wake?.();
  };

  async rest(milliseconds: number): Promise<void> {
    if (!this.#hasRung) {
      const timer = setTimeout(this.ring, milliseconds);
      await new Promise<void>((resolve) => (this.#wake = resolve));
      clearTimeout(timer);
    }
    this.#hasRung = false;
  }
}
