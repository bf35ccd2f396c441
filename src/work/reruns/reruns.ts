// Runs the profiles that have no incremental plan: after a change to their tables, on a timer where changes cannot be seen, and at every sync.
import { sortBy } from '../../../common/collections.js';
import { type Definition, loadDefinitions } from '../../catalog/definitions.js';
import { type Client, transaction } from '../../database/database.js';
import { judge } from '../../database/failures.js';
import type { Attempts } from '../../scheduler/attempts.js';
import type { Interruptions } from '../../scheduler/interruptions.js';
import { activate } from '../../scheduler/outcomes.js';
import type { ProfileState } from '../../scheduler/roster.js';
import type { Demand, Runtime, Worker } from '../../scheduler/runtime.js';
import { Slots } from '../../scheduler/slots.js';
import { type Recipe, recipeFor, silenceOldRows } from './recipe.js';

interface Runner {
  readonly entry: ProfileState;
  readonly profile: Definition;
  readonly plan: Recipe;
  readonly step: number;
  readonly served: number;
  readonly endedAt: number;
  readonly took: number;
}

const CLOCK_MS = 1000;

export class Reruns implements Worker {
  readonly #runners = new Map<number, Runner>();
  readonly #slots = new Slots(3, 5);

  constructor(
    readonly runtime: Runtime,
    readonly attempts: Attempts,
    readonly interruptions: Interruptions,
  ) {}

  #runner(entry: ProfileState): Runner | undefined {
    const runner = this.#runners.get(entry.id);
    return runner?.entry === entry ? runner : undefined;
  }

  #owes(entry: ProfileState, demand: Demand): boolean {
    const runner = this.#runner(entry);
    if (!runner) return true;
    if (runner.served >= demand.number) return false;
    return (
      runner.profile.blind ||
      runner.profile.clock ||
      (runner.step < demand.step && this.runtime.resources.timeline.changedSince(entry.sources, runner.step))
    );
  }

  /** Unless a sync is waiting, a profile rests for as long as it ran. */
  #isDue(entry: ProfileState): boolean {
    const runner = this.#runner(entry);
    if (!runner || this.#owes(entry, this.runtime.demand)) return true;
    const { profile, step, endedAt, took } = runner;
    const changed = this.runtime.resources.timeline.changedSince(entry.sources, step);
    const natural = changed ? 0 : profile.clock ? CLOCK_MS : profile.blind ? this.runtime.settings.rerunMs : Infinity;
    return natural < Infinity && Date.now() - endedAt >= Math.max(entry.everyMs ?? natural, took);
  }

  pump(): void {
    const {
      roster,
      resources: { slow },
    } = this.runtime;
    for (const id of this.#runners.keys()) if (!roster.reruns.has(id) && !roster.busy.has(id)) this.#runners.delete(id);
    if (roster.reruns.size === 0) return;
    const revised = this.runtime.revised();
    const due = roster
      .entries(roster.reruns)
      .filter(
        (entry) =>
          !roster.busy.has(entry.id) && !revised.has(entry.id) && this.attempts.mayTry(entry.id) && this.#isDue(entry),
      );
    for (const entry of sortBy(due, ({ id }) => this.#runners.get(id)?.endedAt ?? 0).slice(0, this.#slots.free)) {
      this.runtime.spawn(() =>
        this.#slots.use(() => roster.claiming([entry.id], () => slow.use((client) => this.#runAgain(client, entry)))),
      );
    }
  }

  hasReached(demand: Demand): boolean {
    return !this.runtime.roster.entries(this.runtime.roster.reruns).some((entry) => this.#owes(entry, demand));
  }

  /** Runs a profile that is new to this strategy, and makes it active if that succeeds. The caller has claimed it. */
  admit(client: Client, profile: Definition, reason: string): Promise<boolean> {
    const { id } = profile;
    return this.#attempt(
      client,
      profile,
      async () => {
        const plan = await recipeFor(this.runtime, client, profile, 'build');
        for (const entry of this.runtime.roster.entries([id])) await silenceOldRows(client, plan, entry);
        await this.#execute(
          client,
          id,
          plan,
          async () => (await activate(client, [id], plan.key, reason)).length === 0,
        );
        return plan;
      },
      true,
    );
  }

  async #runAgain(client: Client, entry: ProfileState): Promise<void> {
    const profile = (await loadDefinitions(client, [entry.id])).at(0);
    if (!profile) return this.attempts.postpone([entry.id]);
    await this.#attempt(
      client,
      profile,
      async () => {
        const plan =
          (profile.pattern ? undefined : this.#runner(entry)?.plan) ??
          (await recipeFor(this.runtime, client, profile, 'build'));
        await this.#execute(client, entry.id, plan);
        return plan;
      },
      false,
    );
  }

  /** `mayRun` is asked first, in the same transaction. */
  #execute(
    client: Client,
    id: number,
    plan: Recipe,
    mayRun = (): Promise<boolean> => Promise.resolve(true),
  ): Promise<void> {
    return transaction(
      client,
      async () => {
        if (await mayRun())
          await client.query('SELECT argus_private.rerun($1, $2, NULL, false)', [id, await plan.sql(client)]);
      },
      plan.begin(),
    );
  }

  async #attempt(
    client: Client,
    profile: Definition,
    run: () => Promise<Recipe>,
    changesState: boolean,
  ): Promise<boolean> {
    const {
      roster,
      demand,
      resources: { timeline },
    } = this.runtime;
    const { id } = profile;
    const { step } = timeline.horizon;
    const allowance = this.runtime.allowance('build');
    try {
      const plan = await this.interruptions.allow(client, [id], roster.failed.has(id), run);
      if (changesState) await roster.reload(client, [id]);
      for (const entry of roster.entries([id]))
        this.#runners.set(id, {
          entry,
          profile,
          plan,
          step,
          served: demand.number,
          endedAt: Date.now(),
          took: Date.now() - allowance.started,
        });
      this.attempts.succeeded(id);
      return true;
    } catch (error) {
      await this.attempts.record(client, [id], await judge(client, error, allowance), allowance.started);
      return false;
    }
  }
}
