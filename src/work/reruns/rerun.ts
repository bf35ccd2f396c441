// A profile that has no incremental plan.
// It runs again after a change to its tables, on a timer where changes cannot be seen, and for every sync.
import { type Definition, loadDefinitions } from '../../catalog/definitions.js';
import { type Client, transaction } from '../../database/database.js';
import type { Pool } from '../../database/pool.js';
import { call } from '../../database/queries.js';
import type { Moment } from '../../log/timeline.js';
import { activate } from '../../scheduler/lifecycle.js';
import type { ProfileState } from '../../scheduler/roster.js';
import type { Runtime } from '../../scheduler/runtime.js';
import type { Decision, Turn, Worker } from '../../scheduler/worker.js';
import { type Recipe, recipeFor, silenceOldRows } from './recipe.js';

/** How often a query that reads the clock is run. */
const CLOCK_MS = 1000;

interface LastRun {
  readonly profile: Definition;
  readonly recipe: Recipe;
  /** The demand that stood when it began. */
  readonly demand: number;
  readonly endedAt: number;
  readonly tookMs: number;
}

export class Rerun implements Worker {
  readonly kind = 'rerun';
  readonly readsLog = false;
  readonly capacity = { quick: 3, total: 5 };
  at: Moment = { step: 0, clock: 0 };
  #last: LastRun | undefined;

  /** It serves one state of its profile. Any change to that gets a new worker. */
  constructor(
    readonly runtime: Runtime,
    public state: ProfileState,
  ) {}

  get id(): number {
    return this.state.id;
  }

  get pool(): Pool {
    return this.runtime.resources.slow;
  }

  get sources(): readonly number[] {
    return this.state.sources;
  }

  get isEmpty(): boolean {
    return this.runtime.roster.get(this.id) !== this.state || !this.runtime.roster.reruns.has(this.id);
  }

  /** Unless a sync is waiting, it rests for as long as it ran. */
  #isDue({ hasChanges, demand }: Turn): boolean {
    if (!this.#last) return true;
    const { profile, endedAt, tookMs } = this.#last;
    const isBehind = profile.blind || profile.clock || (hasChanges && this.at.step < (demand?.step ?? 0));
    if (demand && this.#last.demand < demand.number && isBehind) return true;
    const usualMs = hasChanges
      ? 0
      : profile.clock
        ? CLOCK_MS
        : profile.blind
          ? this.runtime.settings.rerunMs
          : Infinity;
    return usualMs < Infinity && this.runtime.clock.now() - endedAt >= Math.max(this.state.everyMs ?? usualMs, tookMs);
  }

  decide(turn: Turn): Decision {
    const { roster, failures } = this.runtime;
    if (!this.#isDue(turn)) return 'skip';
    return roster.busy.has(this.id) || this.runtime.revised().has(this.id) || !failures.mayTry(this.id)
      ? 'wait'
      : 'step';
  }

  /** It stays where it last ran, so that the changes since then still count. */
  skip(): void {}

  step(client: Client): Promise<boolean> {
    const { runtime, id } = this;
    return runtime.roster.claiming([id], async () => {
      const profile = (await loadDefinitions(client, [id])).at(0);
      if (profile) await this.#run(client, profile);
      else runtime.failures.postpone([id]);
      return profile !== undefined;
    });
  }

  blame(): Promise<readonly number[]> {
    return Promise.resolve([this.id]);
  }

  /** Runs a claimed profile that is new to this strategy, and makes it active. */
  async start(client: Client, profile: Definition, reason: string): Promise<void> {
    await this.#run(client, profile, reason);
    await this.runtime.roster.reload(client, [this.id]);
    this.state = this.runtime.roster.get(this.id) ?? this.state;
  }

  /** `reason` is given for the first run. */
  async #run(client: Client, profile: Definition, reason?: string): Promise<void> {
    const { runtime, id } = this;
    const [started, at, demand] = [runtime.clock.now(), runtime.resources.timeline.horizon, runtime.demand.number];
    const run = async (): Promise<Recipe> => {
      const recipe =
        (profile.pattern ? undefined : this.#last?.recipe) ?? (await recipeFor(runtime, client, profile, 'build'));
      if (reason !== undefined) await silenceOldRows(client, recipe, this.state);
      const compare = async (): Promise<void> => {
        const isPaused = reason !== undefined && (await activate(client, [id], recipe.key, reason)).length > 0;
        if (!isPaused) await call(client, 'rerun', id, await recipe.sql(client), null, false);
      };
      await transaction(client, compare, recipe.begin());
      return recipe;
    };
    const recipe = await runtime.interruptions.allow(client, [id], this.state.state === 'failed', run);
    const endedAt = runtime.clock.now();
    [this.at, this.#last] = [at, { profile, recipe, demand, endedAt, tookMs: endedAt - started }];
    runtime.failures.succeeded([id]);
  }
}
