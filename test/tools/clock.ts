/** A clock that moves only when told to. Pass `read` as an engine's `clock`. */
export class ManualClock {
  /** Starts two days before New York's clocks go forward, and later than any real run. */
  constructor(public now = Date.parse('2040-03-09T12:00:00Z')) {}

  readonly read = () => new Date(this.now);

  advance(milliseconds: number) {
    this.now += milliseconds;
  }

  /** `sql` with this clock's time in place of the server's. */
  freeze(sql: string) {
    const instant = `(timestamptz '${this.read().toISOString()}')`;
    return sql
      .replace(/\b(now|transaction_timestamp|statement_timestamp)\(\)|\bcurrent_timestamp\b/g, instant)
      .replace(/\bcurrent_date\b/g, `(${instant}::date)`)
      .replace(/\blocaltimestamp\b/g, `(${instant}::timestamp)`);
  }
}

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
