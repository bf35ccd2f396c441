// A runtime with no database and a clock that the test moves, so that scheduling can be checked to the millisecond.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { pino } from 'pino';
import type { Failure } from '../../src/database/failures.js';
import { type SourceChanges, Timeline } from '../../src/log/timeline.js';
import type { Clock } from '../../src/scheduler/clock.js';
import { Runtime } from '../../src/scheduler/runtime.js';
import type { Decision, Kind, Replay, Turn, Worker } from '../../src/scheduler/worker.js';

const TICK_MS = 50;

export class VirtualClock implements Clock {
  time = 0;
  #sleepers: { until: number; wake: () => void }[] = [];

  now() {
    return this.time;
  }

  sleep(milliseconds: number) {
    return new Promise<void>((wake) => this.#sleepers.push({ until: this.time + milliseconds, wake }));
  }

  advance(milliseconds: number) {
    this.time += milliseconds;
    for (const { until, wake } of this.#sleepers) if (until <= this.time) wake();
    this.#sleepers = this.#sleepers.filter(({ until }) => until > this.time);
  }
}

export class Stage {
  readonly clock = new VirtualClock();
  /** What the scheduler asked of the database. */
  readonly statements: { text: string; values?: unknown[] }[] = [];
  readonly timeline = new Timeline(undefined as never, undefined);
  readonly runtime: Runtime;
  /** The messages logged at `warn` or above. */
  readonly warnings: string[] = [];
  /** The error that a statement raises, if any. */
  refuses: (text: string) => Error | undefined = () => undefined;
  readonly #log = pino({ level: 'warn' }, { write: (line) => this.warnings.push(JSON.parse(line).msg) });

  readonly #client = { query: (query: never, values?: unknown[]) => Promise.resolve(this.#answer(query, values)) };
  readonly #pool: Worker['pool'] = { use: (work) => work(this.#client as never) };

  constructor() {
    const resources = { slow: this.#pool, timeline: this.timeline, log: this.#log };
    this.runtime = new Runtime(resources as never, { maxStepMs: 1e9, maxBuildMs: 1e9 } as never, this.clock);
    this.runtime.services.push(this.runtime.scheduler);
  }

  /** Every profile that `argus_private.leaving` is asked about does leave. */
  #answer(query: string | { text: string; values?: unknown[] }, values?: unknown[]) {
    const statement = typeof query === 'string' ? { text: query, values } : query;
    this.statements.push(statement);
    const error = this.refuses(statement.text);
    if (error) throw error;
    return {
      rows: statement.text.includes('leaving')
        ? [{ result: statement.values![0] }]
        : statement.text.startsWith('SELECT')
          ? [{}]
          : [],
    };
  }

  /** The arguments of each call of a database function. */
  callsOf(name: string) {
    return this.statements.filter(({ text }) => text.includes(`${name}(`)).map(({ values }) => values);
  }

  /** Commits a step that changes a source, and that must be taken by itself. */
  commit(source = 1, gap: SourceChanges['gap'] = null) {
    const { timeline } = this;
    const moment = { step: timeline.horizon.step + 1, clock: this.clock.time };
    const batches = [{ source, rows: 1, gap }];
    timeline.steps = [...timeline.steps, { ...moment, firstAt: moment.clock, cut: true, batches }];
    timeline.lastChanged.set(source, moment.step);
    timeline.horizon = moment;
  }

  /** Queues an edit of a profile, after the newest step. */
  edit(subject: number) {
    const { timeline } = this;
    timeline.revisions = [
      ...timeline.revisions,
      { id: subject, subject, isStream: false, step: timeline.horizon.step },
    ];
  }

  /** Asks for a sync, and returns a test of whether it has been served. */
  sync() {
    const demand = { ...this.timeline.horizon, number: this.runtime.demand.number + 1 };
    this.runtime.demand = demand;
    return () => this.runtime.scheduler.hasReached(demand);
  }

  /** Lets time pass, in which the engine does all that it can. */
  async pass(milliseconds = 0) {
    for (let left = milliseconds; left >= 0; left -= TICK_MS) {
      this.runtime.changed();
      for (let i = 0; i < 20; i++) await nextTurn();
      if (this.runtime.failure) throw this.runtime.failure;
      if (left > 0) this.clock.advance(TICK_MS);
    }
  }

  add(options: Partial<FakeWorker> = {}) {
    const worker = Object.assign(new FakeWorker(this.clock, this.#pool), options);
    this.runtime.scheduler.add(worker);
    return worker;
  }
}

let lastId = 0;

export class FakeWorker implements Worker, Replay {
  kind: Kind = 'lane';
  id = ++lastId;
  at = { step: 0, clock: 0 };
  sources = [1];
  readsLog = true;
  capacity = { quick: 2, total: 6 };
  profiles = [1, 2];
  usesClock = false;
  replay: Replay | undefined = this;
  /** How long a step takes. */
  takesMs = 0;
  /** The error that a step raises, if any. */
  raises: (step: number) => Error | undefined = () => undefined;
  suspects: number[] = [];
  /** The step that each attempt was for, and when it began. */
  readonly attempts: [step: number, time: number][] = [];

  constructor(
    readonly clock: VirtualClock,
    readonly pool: Worker['pool'],
  ) {}

  get size() {
    return this.profiles.length;
  }

  get isEmpty() {
    return this.profiles.length === 0;
  }

  decide({ hasChanges }: Turn): Decision {
    return hasChanges ? 'step' : 'skip';
  }

  skip(to: Turn['to']) {
    this.at = to;
  }

  async step(_client: unknown, { to }: Turn) {
    this.attempts.push([to.step, this.clock.now()]);
    if (this.takesMs > 0) await this.clock.sleep(this.takesMs);
    const error = this.raises(to.step);
    if (error) throw error;
    this.at = to;
    return true;
  }

  blame(_client: unknown, failure: Failure) {
    return Promise.resolve((failure.kind !== 'passing' && failure.profiles) || this.suspects);
  }

  has(profile: number) {
    return this.profiles.includes(profile);
  }

  readersOf() {
    return this.suspects;
  }

  remove(_client: unknown, leaving: readonly number[]) {
    return Promise.resolve(() => void (this.profiles = this.profiles.filter((id) => !leaving.includes(id))));
  }
}
