// The engine mends whatever goes wrong, so right alerts do not show that nothing did. An incident is a repair, or a
// line logged at `warn` or above. Each one fails the test that is running, unless that test has declared it.
import type { Cause } from '../../src/scheduler/lifecycle.js';

/**
 * A cause allows every repair of that cause. A pattern allows each line whose message, or one of whose values, it
 * matches; if that line tells of a repair, it allows the repair too. A function chooses lines in the same way.
 */
export type Expected = Cause | RegExp | ((line: LogLine) => boolean);

export interface LogLine {
  msg?: string;
  err?: { message?: string };
  [field: string]: unknown;
}

const INTERRUPTION = /^(the engine was interrupted|delivery was interrupted|the (delivery )?listener lost)/;
const NO_SERVER = /connection|ECONN|EPIPE|database system|no longer leads/i;

/** For tests that cut or silence the engine's connections, or end its server. */
export const LOST_CONNECTION: Expected = ({ msg = '', err }) =>
  INTERRUPTION.test(msg) && NO_SERVER.test(err?.message ?? '');

const REPAIR = 'profiles will be rebuilt';
/** How long a step takes depends on the machine's load. */
const ALWAYS_EXPECTED: readonly Expected[] = ['slow'];
/** It is logged only when the gap's step is trimmed from the log, which may be several tests later. */
const UNCAPTURED = /^some changes were not captured/;
const CUT_CONNECTION = /terminat|connection|ECONN|EPIPE|(database|role) "\w+" does not exist/i;

interface Run {
  /** The logs of the databases that are open, and of those that have closed since the last check. */
  readonly logs: Set<Incidents>;
  isInTest: boolean;
}

// As in server.ts, this module can be loaded twice.
const run = ((globalThis as { argusTestRun?: Run }).argusTestRun ??= { logs: new Set(), isInTest: false });

/** What has gone wrong in one database, and what may. */
export class Incidents {
  #lines: LogLine[] = [];
  readonly #repairs = new Map<string, number>();
  /** The database's totals when they were last read. */
  #totals: Record<string, number> = {};
  #forTest: Expected[] = [];
  readonly #forGood: Expected[] = [...ALWAYS_EXPECTED];
  /** The causes of the repairs whose lines were allowed. A repair is logged before it is counted. */
  readonly #explained = new Set<unknown>();
  #state: 'open' | 'closing' | 'closed' = 'open';

  constructor(
    readonly database: string,
    /** Gives the repairs so far by cause, or undefined if the database cannot say. */
    private readonly readTotals: () => Promise<Record<string, number> | undefined>,
  ) {
    run.logs.add(this);
  }

  /** For engines in other processes: the log of the database whose URL is in `text`. */
  static of(text: string): Incidents | undefined {
    return [...run.logs].find(({ database }) => text.includes(`/${database}`));
  }

  expect(expected: readonly Expected[]): void {
    (run.isInTest ? this.#forTest : this.#forGood).push(...expected);
    if (expected.includes('gap')) this.#forGood.push(UNCAPTURED);
  }

  note(line: LogLine): void {
    if (this.#state === 'open' || !CUT_CONNECTION.test(`${line.msg} ${line.err?.message}`)) this.#lines.push(line);
  }

  async countRepairs(): Promise<void> {
    const totals = this.#state === 'closed' ? undefined : await this.readTotals();
    if (!totals) return;
    for (const [cause, total] of Object.entries(totals)) {
      const added = total - (this.#totals[cause] ?? 0);
      if (added > 0) this.#repairs.set(cause, (this.#repairs.get(cause) ?? 0) + added);
    }
    this.#totals = totals;
  }

  /** From here on, warnings about the connections that `teardown` cuts do not count. */
  async close(teardown: () => Promise<void>): Promise<void> {
    this.#state = 'closing';
    await teardown().finally(() => (this.#state = 'closed'));
  }

  /** Describes the undeclared incidents since the last call. */
  takeUnexpected(): string[] {
    const expected = [...this.#forGood, ...this.#forTest];
    const unexpected: string[] = [];
    for (const line of this.#lines.splice(0)) {
      if (!expected.some((each) => allows(each, line))) unexpected.push(describeLine(line));
      else if (line.msg === REPAIR) this.#explained.add(line.cause);
    }
    for (const [cause, count] of this.#repairs) {
      if (!expected.includes(cause as Cause) && !this.#explained.has(cause))
        unexpected.push(`repairs with the cause '${cause}': ${count}`);
    }
    this.#repairs.clear();
    return unexpected;
  }

  forgetTest(): void {
    this.#forTest = [];
    this.#explained.clear();
    if (this.#state === 'closed') run.logs.delete(this);
  }
}

/** A rebuild for a limit does not say which limit. */
export function failureOf(name: string, cause: RegExp): Expected {
  return (line) =>
    [line.profile, line.profiles].flat().includes(name) &&
    (allows(cause, line) || (line.msg === REPAIR && line.cause === 'limit'));
}

function allows(expected: Expected, line: LogLine): boolean {
  if (typeof expected === 'function') return expected(line);
  if (typeof expected === 'string') return line.msg === REPAIR && line.cause === expected;
  return [describeLine(line), line.err?.message, ...Object.values(line).flat()].some(
    (text) => typeof text === 'string' && expected.test(text),
  );
}

/** Such as `a profile failed (profile: p, cause: division by zero)`. */
function describeLine({ msg, err, ...fields }: LogLine): string {
  const details = Object.entries({ ...fields, error: err?.message })
    .filter(([name, value]) => value !== undefined && name !== 'level' && name !== 'time')
    .map(([name, value]) => `${name}: ${String(value)}`);
  return `${msg} (${details.join(', ')})`;
}

function undeclared(): Error | undefined {
  const unexpected = new Set([...run.logs].flatMap((log) => log.takeUnexpected()));
  if (unexpected.size === 0) return undefined;
  const list = [...unexpected].slice(0, 20).map((text) => `\n  - ${text}`);
  return new Error(`Incidents that the test did not declare with db.expects():${list.join('')}`);
}

/** Makes the check part of the test's own body, since a hook that throws would end the whole file. */
export function beginTest(test: Mocha.Test): void {
  run.isInTest = true;
  const body = test.fn as Mocha.AsyncFunc;
  if (body.length > 0) throw new Error('Write this test as an async function, without a callback.');
  test.fn = async function (this: Mocha.Context) {
    const failure = await (async () => body.call(this))().then(
      () => undefined,
      (error: unknown) => ({ error }),
    );
    if (test.isPending() && failure) throw failure.error;
    await Promise.all([...run.logs].map((log) => log.countRepairs()));
    const incidents = undeclared();
    if (!failure && incidents) throw incidents;
    // They often explain the failure.
    if (failure?.error instanceof Error && incidents) failure.error.message += `\n${incidents.message}`;
    if (failure) throw failure.error;
  };
}

/** Returns an error for whatever has happened since the test's body ended. */
export function endTest(): Error | undefined {
  const incidents = undeclared();
  for (const log of run.logs) log.forgetTest();
  run.isInTest = false;
  return incidents;
}
