// One worker's way through the steps: what it is to do next, and how far it has served `argus.sync`.
import type { Client } from '../database/database.js';
import { judge } from '../database/failures.js';
import { nextStride } from '../log/strides.js';
import type { Moment, Revision, SourceChanges } from '../log/timeline.js';
import { applyEdits, changeMembers, type Replayer } from './lifecycle.js';
import type { Runtime } from './runtime.js';
import type { Turn, Worker } from './worker.js';

export type Action = (client: Client) => Promise<void>;

const RETRY_MS = 100;

export class Progress {
  /** The newest demand that it has met. */
  served = 0;
  #notBefore = 0;

  constructor(
    readonly runtime: Runtime,
    readonly worker: Worker,
  ) {}

  /** What to do next on the way to `target`. Moves that need no work are made at once. */
  next(target: Moment, isExact = false): Action | undefined {
    const { worker, runtime } = this;
    while (!worker.isEmpty && runtime.clock.now() >= this.#notBefore) {
      const next = worker.replay ? this.#replay(worker as Replayer, target) : this.#jump(target);
      if (typeof next === 'function') return next;
      const { demand } = runtime;
      const isAsked = this.served < demand.number && next.to.step >= demand.step && next.to.clock >= demand.clock;
      const turn = { ...next, isExact, demand: isAsked ? demand : undefined };
      const decision = worker.decide(turn);
      if (decision === 'wait') return undefined;
      if (decision === 'step') return (client) => this.#step(client, turn);
      const isLevel = turn.to.step === worker.at.step;
      worker.skip(turn.to);
      this.served = turn.demand?.number ?? this.served;
      if (isLevel || !worker.replay) return undefined;
    }
    return undefined;
  }

  #jump(target: Moment): Pick<Turn, 'to' | 'hasChanges'> {
    const { sources, at } = this.worker;
    return { to: target, hasChanges: this.runtime.resources.timeline.changedSince(sources, at.step) };
  }

  /** The next stride through the log, unless an edit or a gap must be dealt with first. */
  #replay(worker: Replayer, target: Moment): Pick<Turn, 'to' | 'hasChanges'> | Action {
    const { timeline } = this.runtime.resources;
    const { at, sources, replay } = worker;
    const edits = timeline.revisions.filter(({ subject }) => replay.has(subject));
    const due = edits.filter(({ step }) => step <= at.step);
    if (due.length > 0) return (client) => this.#edit(client, worker, due);
    const upto = edits.reduce((least, { step }) => Math.min(least, step), target.step);
    if (at.step >= upto) return { to: { step: at.step, clock: Math.max(at.clock, target.clock) }, hasChanges: false };

    const stride = nextStride(sources, replay.usesClock, at, timeline.between(at.step, upto), upto, target);
    if (!('gaps' in stride)) return stride;
    const has = (kind: SourceChanges['gap']): boolean => stride.gaps.some(({ gap }) => gap === kind);
    const cause = has('g') ? 'gap' : has('d') ? 'schema' : 'reconcile';
    const repair = (client: Client): Promise<void> => {
      const profiles = replay.readersOf(stride.gaps.map(({ source }) => source));
      return this.runtime.failures.repair(client, worker, { profiles, cause, from: null });
    };
    return (client) => this.#attempt(client, at, () => repair(client));
  }

  #edit(client: Client, worker: Replayer, edits: readonly Revision[]): Promise<void> {
    const ids = [...new Set(edits.map(({ subject }) => subject))];
    const apply = async (): Promise<void> => {
      await changeMembers(this.runtime, client, worker, ids, () => applyEdits(client, edits));
      this.runtime.resources.timeline.applied(edits);
    };
    return this.#attempt(client, worker.at, apply, ids);
  }

  #step(client: Client, turn: Turn): Promise<void> {
    return this.#attempt(client, turn.to, async () => {
      if ((await this.worker.step(client, turn)) && turn.demand) this.served = turn.demand.number;
    });
  }

  /** `suspects` are given if the work concerns only some of the worker's profiles. */
  async #attempt(client: Client, to: Moment, work: () => Promise<void>, suspects?: readonly number[]): Promise<void> {
    const { runtime, worker } = this;
    const attempt = { from: worker.at, to, started: runtime.clock.now() };
    const allowance = runtime.allowance(worker.replay ? 'step' : 'build');
    try {
      await work();
      runtime.failures.stepped(worker);
    } catch (error) {
      if (runtime.ended.aborted) return;
      const judged = await judge(client, error, allowance);
      const failure = judged.kind === 'passing' ? judged : { ...judged, profiles: suspects ?? judged.profiles };
      if (await runtime.failures.afterStep(client, worker, attempt, failure))
        this.#notBefore = runtime.clock.now() + RETRY_MS;
    }
  }
}
