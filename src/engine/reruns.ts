// Runs the profiles that have no incremental plan: after a change to their tables, on a timer where changes cannot be seen, and at every sync.
import { sortBy } from '../../rete/collections.js';
import { planRerun, type Rerun } from '../../rete/rerun.js';
import type { Attempts } from './attempts.js';
import { type Client, transaction, valueOf } from './database.js';
import { type Definition, loadDefinitions } from './definitions.js';
import { KnownFacts } from './facts.js';
import { diagnose } from './failures.js';
import { activate } from './outcomes.js';
import { beginReading, laterChanges } from './past.js';
import type { Entry } from './roster.js';
import type { Demand, Term, Worker } from './term.js';

interface Runner {
  readonly entry: Entry;
  readonly profile: Definition;
  readonly plan: Rerun;
  readonly step: number;
  readonly served: number;
  readonly endedAt: number;
  readonly took: number;
}

const CONCURRENT = 3;
const CLOCK_MS = 1000;

export class Reruns implements Worker {
  readonly #runners = new Map<number, Runner>();
  #running = 0;

  constructor(readonly term: Term, readonly attempts: Attempts) {}

  #runner(entry: Entry): Runner | undefined {
    const runner = this.#runners.get(entry.id);
    return runner?.entry === entry ? runner : undefined;
  }

  #owes(entry: Entry, demand: Demand): boolean {
    const runner = this.#runner(entry);
    if (!runner) return true;
    if (runner.served >= demand.number) return false;
    return runner.profile.blind || runner.profile.clock || (runner.step < demand.step && this.term.resources.timeline.changedSince(entry.sources, runner.step));
  }

  /** Unless a sync is waiting, a profile rests for as long as it ran. */
  #isDue(entry: Entry): boolean {
    const runner = this.#runner(entry);
    if (!runner || this.#owes(entry, this.term.demand)) return true;
    const { profile, step, endedAt, took } = runner;
    const changed = this.term.resources.timeline.changedSince(entry.sources, step);
    const natural = changed ? 0 : profile.clock ? CLOCK_MS : profile.blind ? this.term.settings.rerunMs : Infinity;
    return natural < Infinity && Date.now() - endedAt >= Math.max(entry.everyMs ?? natural, took);
  }

  pump(): void {
    const { roster, resources: { slow } } = this.term;
    for (const id of this.#runners.keys()) if (!roster.reruns.has(id) && !roster.busy.has(id)) this.#runners.delete(id);
    const due = roster.entries(roster.reruns).filter((entry) => !roster.busy.has(entry.id) && this.attempts.mayTry(entry.id) && this.#isDue(entry));
    for (const entry of sortBy(due, ({ id }) => this.#runners.get(id)?.endedAt ?? 0).slice(0, CONCURRENT - this.#running)) {
      this.#running++;
      this.term.spawn(() => roster.claiming([entry.id], () => slow.use(async (client) => {
        const profile = (await loadDefinitions(client, [entry.id])).at(0);
        if (profile) await this.run(client, profile, this.#runner(entry)?.plan);
        else this.attempts.postpone([entry.id]);
        this.#running--;
      })));
    }
  }

  hasReached(demand: Demand): boolean {
    return !this.term.roster.entries(this.term.roster.reruns).some((entry) => this.#owes(entry, demand));
  }

  /** Makes the rows that the profile returned at its start silent. If they cannot be had, every match alerts. */
  async #silenceOldRows(client: Client, profile: Definition, plan: Rerun, { from, sources }: Entry): Promise<void> {
    const { settings, resources: { timeline } } = this.term;
    const silentUntil = await valueOf<number | null>(client, 'SELECT silent_until::float8 FROM argus_private.runs WHERE id = $1', [profile.id]);
    if (!from || silentUntil === null || from.step > silentUntil) return;
    if (profile.opaque) {
      await transaction(client, () => client.query('SELECT argus_private.adopt_baseline($1, $2, $3, $4)', [profile.id, plan.sql, plan.keyIsShown ? plan.key : null, from.step]),
        `BEGIN; SET LOCAL statement_timeout = ${settings.maxBuildMs}`);
      return;
    }
    if (!timeline.reachesBack(sources, from.step)) return;
    // The facts are fetched first, since that cannot be done inside the transaction.
    const facts = new KnownFacts(profile.context);
    await facts.compile(client, (known) => planRerun(known, profile, () => undefined));
    const tables = await valueOf<string[]>(client, 'SELECT ARRAY(SELECT relation::text FROM argus_private.sources WHERE id = ANY ($1))', [sources]);
    await transaction(client, async () => {
      const later = await laterChanges(client, sources, from.step);
      const { sql } = later.size > 0 ? planRerun(facts, profile, ({ source }) => later.get(source)) : plan;
      await client.query('SELECT argus_private.rerun($1, $2, $3, $4)', [profile.id, sql, from.step, later.size > 0]);
    }, beginReading(tables, profile.context, settings.maxBuildMs)).catch((error: unknown) => {
      if (diagnose(error).kind === 'passing') throw error;
    });
  }

  /** With a `reason`, the profile is new to this strategy, and becomes active if the run succeeds. The caller has claimed it. */
  async run(client: Client, profile: Definition, known: Rerun | undefined, reason?: string): Promise<boolean> {
    const { roster, settings, demand, resources: { timeline } } = this.term;
    const { step } = timeline.horizon;
    const started = Date.now();
    try {
      const plan = known ?? await new KnownFacts(profile.context).compile(client, (facts) => planRerun(facts, profile));
      for (const entry of reason === undefined ? [] : roster.entries([profile.id])) await this.#silenceOldRows(client, profile, plan, entry);
      await transaction(client, async () => {
        const isPaused = reason !== undefined && !(await valueOf<boolean>(client, 'SELECT enabled FROM argus.profiles WHERE id = $1', [profile.id]));
        if (!isPaused) await client.query('SELECT argus_private.rerun($1, $2, NULL, false)', [profile.id, plan.sql]);
        if (reason !== undefined) await activate(client, [profile.id], plan.key, reason);
      }, `BEGIN; SET LOCAL statement_timeout = ${settings.maxBuildMs}`);
      if (reason !== undefined) await roster.reload(client, [profile.id]);
      for (const entry of roster.entries([profile.id])) this.#runners.set(profile.id, { entry, profile, plan, step, served: demand.number, endedAt: Date.now(), took: Date.now() - started });
      return true;
    } catch (error) {
      await this.attempts.record(client, [profile.id], diagnose(error, { started, milliseconds: settings.maxBuildMs, setting: 'max_build_time' }), started);
      return false;
    }
  }
}
