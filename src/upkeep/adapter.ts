// Keeps running plans fit for their data. When a table's size, statistics or indexes have changed, the joins on it are
// planned again, and rebuilt beside the running ones if the result differs.
// Profiles whose state has outgrown the limit are sent back.
import { sql } from 'kysely';
import type { Admissions } from '../admission/admissions.js';
import { Planner } from '../admission/planner.js';
import type { Client } from '../database/database.js';
import { judge } from '../database/failures.js';
import { queries } from '../database/queries.js';
import { Chore } from '../scheduler/chore.js';
import type { Runtime, Service } from '../scheduler/runtime.js';
import { lanesOf } from '../work/lanes/lanes.js';
import { overgrownTables } from './overgrowth.js';
import { Regrouper } from './regrouper.js';

const CHECK_MS = 5000;
/** Checks take at most one part in this many of the time. */
const DUTY = 20;

/** For each source, a text that changes with the order of its size, its statistics and its indexes. */
async function tableStates(client: Client): Promise<Map<number, string>> {
  const size = sql`floor(ln(greatest(c.reltuples, 1) + pg_stat_get_mod_since_analyze(c.oid)) / ln(2))`;
  const analyses = sql`pg_stat_get_analyze_count(c.oid) + pg_stat_get_autoanalyze_count(c.oid)`;
  const indexes = sql`ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = c.oid AND indisvalid ORDER BY 1)`;
  const tables = await queries(client)
    .selectFrom('argus_private.sources as s')
    .innerJoin('pg_class as c', 'c.oid', 's.relation')
    .select(['s.id', sql<string>`concat_ws(' ', ${size}, ${analyses}, ${indexes})`.as('state')])
    .execute();
  return new Map(tables.map(({ id, state }) => [id, state]));
}

export class Adapter implements Service {
  readonly #regrouper: Regrouper;
  readonly #chore: Chore;
  #states = new Map<number, string>();

  constructor(
    readonly runtime: Runtime,
    readonly admissions: Admissions,
  ) {
    this.#regrouper = new Regrouper(runtime);
    this.#chore = new Chore(runtime, CHECK_MS);
  }

  pump(): void {
    const { clock, resources } = this.runtime;
    this.#chore.start(async () => {
      const started = clock.now();
      await this.#limitState();
      await this.admissions.settleStragglers();
      await resources.slow.use((client) =>
        this.#replan(client).catch((error: unknown) => this.#putOff(client, 'replan', error)),
      );
      return Math.max(CHECK_MS, DUTY * (clock.now() - started));
    });
  }

  async #putOff(client: Client, chore: string, error: unknown): Promise<void> {
    const failure = await judge(client, error);
    const level = failure.kind === 'passing' ? 'debug' : 'warn';
    this.runtime.resources.log[level]({ chore, err: failure.error }, 'a chore was put off');
  }

  async #limitState(): Promise<void> {
    const {
      settings,
      resources: { slow },
    } = this.runtime;
    const overgrown = await slow.use((client) =>
      overgrownTables(client, lanesOf(this.runtime), settings.maxStateRows).catch(
        async (error: unknown): Promise<string[]> => {
          await this.#putOff(client, 'limit state', error);
          return [];
        },
      ),
    );
    for (const lane of overgrown.length > 0 ? lanesOf(this.runtime) : []) {
      const members = (): number[] =>
        lane.membersUsing(({ states }) =>
          states.some((state) => overgrown.includes(lane.layout.parts.table.get(state) ?? '')),
        );
      const repair = (client: Client): Promise<void> =>
        this.runtime.failures.repair(client, lane, { profiles: members(), cause: 'limit', from: null });
      if (members().length > 0) await this.runtime.scheduler.hold([lane], () => slow.use(repair));
    }
  }

  async #replan(client: Client): Promise<void> {
    if (this.admissions.isReplanning) return;
    const states = await tableStates(client);
    const changed = new Set([...states].filter(([id, state]) => this.#states.get(id) !== state).map(([id]) => id));
    const planner = new Planner(this.runtime);
    for (const lane of lanesOf(this.runtime)) {
      const joins = lane.layout.groupsUsing(
        ({ nodes, sources }) =>
          sources.some(({ source }) => changed.has(source)) &&
          nodes.some(({ op, inputs }) => op === 'select' && inputs.length > 1),
      );
      for (const group of joins) {
        for (const plan of this.runtime.ended.aborted ? [] : await planner.replan(client, lane, group)) {
          this.runtime.resources.log.info(
            { profiles: plan.movers.length },
            'the statistics have drifted; a join is being planned again',
          );
          this.admissions.replan([plan], lane.context);
        }
      }
    }
    for await (const { plans, context } of this.#regrouper.due(client, planner, changed.size > 0)) {
      this.runtime.resources.log.info({ profiles: plans.length }, 'profiles are moving to a plan that they share');
      this.admissions.replan(plans, context);
    }
    this.#states = states;
  }
}
