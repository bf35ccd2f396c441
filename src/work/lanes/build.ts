// Builds a new lane for some plans: its tables, and its profiles' results, as of one moment.
// It reads only the source tables and their logs, so no running lane waits for it.
// On small tables that is one transaction. On large ones it goes in pieces, and only the last makes the lane.
import { groupBy } from '../../../common/collections.js';
import { planBuild } from '../../../rete/delta/build.js';
import { Network } from '../../../rete/network/network.js';
import type { Node } from '../../../rete/network/node.js';
import type { Note } from '../../../rete/plan/compilation.js';
import { type Client, type Context, FIXED_PLANS, idsSql, timestampSql, transaction } from '../../database/database.js';
import { type Allowance, type Fault } from '../../database/failures.js';
import { Statements } from '../../database/statements.js';
import { beginReading, changesToUndo } from '../../log/past.js';
import { type Scale, scaleOf } from '../../log/scale.js';
import { activate, passStart } from '../../scheduler/lifecycle.js';
import type { Runtime, Settings } from '../../scheduler/runtime.js';
import { requireUnchanged, type Start } from '../../scheduler/start.js';
import { Dispatchers } from '../matching/dispatchers.js';
import { Matches } from '../matching/matches.js';
import type { Piece, Task, Work } from '../pieces/course.js';
import { inPieces } from '../pieces/in-pieces.js';
import { type Marks, readMarks } from '../pieces/marks.js';
import { type BuildTask, type Tally, tasksOf } from './build-tasks.js';
import { Lane } from './lane.js';
import { type Group, insertLane, Layout, reserveLane } from './layout.js';
import { enroll, type Enrolment, enrolmentsOf, withdraw } from './members.js';
import type { GroupPlan } from './plan.js';

const SETTINGS = [...FIXED_PLANS.filter((setting) => !setting.includes('seqscan')), 'cursor_tuple_fraction = 1'];

const NO_ROWS: Tally = { stored: 0, matched: 0, found: 0 };

const blamed = new WeakMap<object, readonly number[] | undefined>();

/** The profiles that a build failed for, where that is known. */
export function blamedInBuild({ error, profiles }: Fault): readonly number[] | undefined {
  return profiles ?? blamed.get(error);
}

/** Returns those that were computed only for their silent matches, and are now paused. */
async function activateAll(client: Client, plans: readonly GroupPlan[]): Promise<number[]> {
  const paused: number[][] = [];
  for (const alike of groupBy(plans, ({ compiled }) => JSON.stringify(compiled.key)).values()) {
    const ids = alike.flatMap(({ newcomers }) => newcomers.map(({ id }) => id));
    paused.push(await activate(client, ids, alike[0].compiled.key, null));
  }
  return paused.flat();
}

function groupsOf(plans: readonly GroupPlan[], rows: number): Map<string, Group> {
  const scanned: Note[] =
    plans.length > 1 ? [{ rule: 'share-scans', text: 'history was read once for all that were built with it' }] : [];
  return new Map(
    plans.map(({ id, shape, family, compiled: { production, notes, joinsConstants } }) => [
      id,
      { id, shape, production, notes: [...notes, ...scanned], joinsConstants, family, rows: rows / plans.length },
    ]),
  );
}

class Builder {
  readonly dispatchers = new Dispatchers();
  readonly #nodes: Map<string, Node>;
  readonly #network: Network;
  readonly #members: Enrolment[];
  readonly #ids: number[];
  readonly #settings: Settings;
  /** The states and matches, in the order of their tables' numbers. */
  readonly #stored: string[];
  #lane = 0;
  /** For the transaction in hand. */
  #later = new Map<number, string>();

  constructor(
    readonly runtime: Runtime,
    readonly client: Client,
    readonly plans: readonly GroupPlan[],
    readonly context: Context,
    public start: Start,
    readonly allowance: Allowance,
  ) {
    this.#nodes = new Map(plans.flatMap(({ compiled }) => compiled.nodes).map((each) => [each.id, each]));
    this.#network = new Network(
      this.#nodes,
      plans.map(({ compiled }) => compiled.production),
    );
    this.#members = plans.flatMap(({ id, compiled, newcomers }) => enrolmentsOf(id, compiled, newcomers));
    this.#ids = this.#members.map(({ id }) => id);
    this.#settings = runtime.settings;
    this.#stored = [...this.#network.states, ...this.#network.matches.map(({ id }) => id)];
    this.dispatchers.takeFilters(this.#network);
    for (const member of this.#members) this.dispatchers.add(member);
  }

  get #sources(): number[] {
    return this.#network.sources.map(({ source }) => source);
  }

  #name(number: number): string {
    return `state_${this.#lane}_${number}`;
  }

  #table(id: string): string {
    return `argus_private.${this.#name(this.#stored.indexOf(id))}`;
  }

  #begin(readsSources: boolean): string {
    const tables = readsSources ? this.#network.sources.map(({ table }) => table) : [];
    return beginReading(tables, this.context, this.allowance.milliseconds, SETTINGS);
  }

  async #lookBack(): Promise<void> {
    this.#later = await changesToUndo(this.client, this.#sources, this.start);
  }

  #tasks(scale: Scale): BuildTask[] {
    const [network, { dispatchers }] = [this.#network, this];
    const options = { clock: timestampSql(this.start.clock), table: (id: string) => this.#table(id) };
    const plan = planBuild(network, { ...options, later: ({ source }) => this.#later.get(source) });
    const maxStateRows = Math.round(this.#settings.maxStateRows * scale.state);
    return tasksOf({ ...options, dispatchers, network, plan, maxStateRows, isInPieces: scale.time > 1 });
  }

  /** Others' events wait from the settling of the results until the commit, so that comes as late as it can. */
  async #finish(statements: Statements, { stored }: Tally, results: string): Promise<Lane | undefined> {
    const { runtime, client, plans, context, start, dispatchers } = this;
    const settle = async (): Promise<void> => {
      const replace = `SELECT argus_private.replace_matches(${idsSql(this.#ids)}, ${results}, ${start.position})`;
      if (this.#ids.length > 0) await statements.run(replace);
    };
    if (start.survivorsOnly) {
      await settle();
      await passStart(client, this.#ids);
      return undefined;
    }
    const matchTables = this.#network.matches.map(({ id }) => this.#table(id));
    if (matchTables.length > 0) await statements.run(`DROP TABLE ${matchTables.join(', ')}`);
    const table = new Map(this.#stored.map((id, number) => [id, this.#name(number)]));
    const layout = new Layout({ group: groupsOf(plans, stored), node: this.#nodes, table });
    await client.query(`SET LOCAL statement_timeout = ${this.allowance.milliseconds}`);
    await insertLane(client, context, start, this.#lane);
    await layout.save(client, this.#lane, Layout.EMPTY);
    await enroll(client, this.#lane, this.#members);
    await settle();
    const paused = await activateAll(client, plans);
    await withdraw(client, paused);
    for (const id of paused) dispatchers.delete(id);
    return new Lane(runtime, this.#lane, context, layout, { step: start.step, clock: start.clock }, dispatchers);
  }

  async #atOnce(scale: Scale): Promise<Lane | undefined> {
    const statements = new Statements(this.client, this.allowance.milliseconds);
    const [tally, matches] = [{ ...NO_ROWS }, new Matches('built', this.#settings.maxMatches)];
    await this.#lookBack();
    for (const task of this.#tasks(scale))
      await task.run({ statements, tally, matches, isCorrected: this.#later.size > 0 });
    return this.#finish(statements, tally, matches.sql);
  }

  /** The results wait in a table for the last piece. */
  #work(scale: Scale): Work<Tally, Lane | undefined> {
    const results = `argus_private.${this.#name(this.#stored.length)}`;
    const prepare: Task<Piece<Tally>> = {
      isInstant: true,
      run: ({ statements }) => statements.run(`CREATE UNLOGGED TABLE ${results} (found argus_private.match[])`),
    };
    const run = async (task: BuildTask, piece: Piece<Tally>): Promise<void> => {
      this.#later = new Map();
      if (task.scan?.readsSources) await this.#lookBack();
      const matches = new Matches('built', this.#settings.maxMatches - piece.tally.found);
      await task.run({ ...piece, matches, isCorrected: this.#later.size > 0 });
      if (matches.count > 0) await piece.statements.run(`INSERT INTO ${results} VALUES (${matches.sql})`);
      piece.tally.found += matches.count;
    };
    return {
      tasks: [
        prepare,
        ...this.#tasks(scale).map((task) => ({ ...task, run: (piece: Piece<Tally>) => run(task, piece) })),
      ],
      finish: ({ statements, tally }) => this.#finish(statements, tally, `ARRAY(SELECT unnest(found) FROM ${results})`),
    };
  }

  #inPieces(scale: Scale, marks: Marks): Promise<Lane | undefined> {
    const { runtime, client, start, allowance } = this;
    const drivers = this.#tasks(scale).map(({ scan }) => scan?.drivers.map(({ id, cut }) => [id, cut?.by]));
    const members = this.#members.map(({ id, group, args }) => [id, group, args]);
    const groups = this.plans.map(({ id, movers }) => [id, movers.map((mover) => mover.id)]);
    const identity = [this.#stored, drivers, groups, members, this.context];
    const begin = (readsSources: boolean): string => this.#begin(readsSources);
    return inPieces(
      { runtime, client, ids: this.#ids, start, scale, marks, allowance, begin },
      { identity, lane: this.#lane, feed: null, tally: NO_ROWS },
      ({ lane, checkpoint: { clock } }) => {
        [this.#lane, this.start] = [lane, { ...start, clock }];
        return this.#work(scale);
      },
    );
  }

  async build(): Promise<Lane | undefined> {
    const { client, plans } = this;
    const first = async (): Promise<{ lane: Lane | undefined } | { scale: Scale; marks: Marks }> => {
      await requireUnchanged(client, this.#ids, this.start);
      const scale = await scaleOf(client, this.#sources);
      this.#lane = await reserveLane(client);
      if (scale.time === 1) return { lane: await this.#atOnce(scale) };
      const profiles = plans.flatMap(({ newcomers, movers }) => [...newcomers, ...movers]).map(({ id }) => id);
      return { scale, marks: await readMarks(client, profiles) };
    };
    const outcome = await transaction(client, first, this.#begin(true));
    this.runtime.hasLeftovers ||= this.start.survivorsOnly === true;
    return 'lane' in outcome ? outcome.lane : this.#inPieces(outcome.scale, outcome.marks);
  }
}

/** Gives no lane for a start that counts only the surviving rows. */
export function build(...site: ConstructorParameters<typeof Builder>): Promise<Lane | undefined> {
  const builder = new Builder(...site);
  return builder.build().catch((error: unknown) => {
    if (error instanceof Error) blamed.set(error, builder.dispatchers.blamedFor(error));
    throw error;
  });
}
