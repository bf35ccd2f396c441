// Builds a new lane for some plans: its tables, and its profiles' results, as of one moment and in one transaction.
// It reads only the source tables and their logs, so no running lane waits for it.
import { groupBy, required } from '../../../common/collections.js';
import { type Build, planBuild } from '../../../rete/delta/build.js';
import { Network } from '../../../rete/network/network.js';
import type { Note } from '../../../rete/plan/compilation.js';
import { type Client, type Context, FIXED_PLANS, idsSql, timestampSql, transaction } from '../../database/database.js';
import { type Fault, limitError } from '../../database/failures.js';
import { Statements } from '../../database/statements.js';
import { beginReading, laterAdditions, laterChanges } from '../../log/past.js';
import { activate, passStart } from '../../scheduler/lifecycle.js';
import type { Runtime } from '../../scheduler/runtime.js';
import { requireUnchanged, type Start } from '../../scheduler/start.js';
import { Dispatchers } from '../matching/dispatchers.js';
import { historyFor } from '../matching/history.js';
import { Matches } from '../matching/matches.js';
import { Lane } from './lane.js';
import { type Group, insertLane, Layout } from './layout.js';
import { enroll, enrolmentsOf, withdraw } from './members.js';
import type { GroupPlan } from './plan.js';

const blamed = new WeakMap<object, readonly number[] | undefined>();

/** The profiles that a build failed for, where that is known. */
export function blamedInBuild({ error, profiles }: Fault): readonly number[] | undefined {
  return profiles ?? blamed.get(error);
}

/** What the parts of one build have in common. */
interface Site {
  readonly statements: Statements;
  readonly dispatchers: Dispatchers;
  readonly network: Network;
  readonly plan: Build;
  readonly clock: string;
  table(id: string): string;
}

/** Returns the rows of state. Each statement stops just past the limit. */
async function fill(site: Site, most: number): Promise<number> {
  const { statements, dispatchers, network, clock } = site;
  let [stored, matched] = [0, 0];
  const limited = (insert: string): string =>
    `WITH _added AS (${insert} LIMIT ${most - Math.max(stored, matched) + 1} RETURNING 1) SELECT count(*)::float8 FROM _added`;
  const requireRoom = (): void => {
    if (Math.max(stored, matched) > most)
      throw limitError(
        `it needs more than ${most} rows of state; narrow the query, or raise max_state_rows in argus.settings`,
      );
  };
  for (const each of site.plan.fills) {
    await statements.run(each.create);
    if ('insert' in each) {
      stored += await statements.count(`${each.insert} LIMIT ${most - stored + 1}`);
      requireRoom();
      await statements.run(each.index);
      continue;
    }
    const { match, input } = each;
    const dispatcher = required(dispatchers.ofMatch(match.id), 'the filters');
    const insert = (query: string): string =>
      limited(`INSERT INTO ${site.table(match.id)} SELECT * FROM (${query}) AS _x`);
    for await (const rows of historyFor(statements, dispatcher, input, network.node(match.inputs[0]).columns)) {
      matched += (await dispatcher.select<[number]>(statements, rows, clock, insert))?.[0] ?? 0;
      requireRoom();
    }
  }
  return stored;
}

/** The whole result of every newcomer, from one scan of each root. */
async function gatherMatches({ statements, dispatchers, network, plan, clock }: Site, most: number): Promise<Matches> {
  const matches = new Matches('built', most);
  for (const root of new Set(network.productions.map((production) => production.root))) {
    const dispatcher = dispatchers.ofRoot(root);
    for await (const rows of historyFor(statements, dispatcher, plan.rows(root), network.node(root).columns)) {
      await matches.gather(statements, dispatcher, rows, clock);
      if (matches.isOverfull) return matches;
    }
  }
  return matches;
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

/** Gives no lane for a start that counts only the surviving rows. */
export async function build(
  runtime: Runtime,
  client: Client,
  plans: readonly GroupPlan[],
  context: Context,
  start: Start,
  timeLimit: number,
): Promise<Lane | undefined> {
  const { step, clock, position } = start;
  const { maxStateRows, maxMatches } = runtime.settings;
  const statements = new Statements(client, timeLimit);
  const node = new Map(plans.flatMap(({ compiled }) => compiled.nodes).map((each) => [each.id, each]));
  const network = new Network(
    node,
    plans.map(({ compiled }) => compiled.production),
  );
  const members = plans.flatMap(({ id, compiled, newcomers }) => enrolmentsOf(id, compiled, newcomers));
  const ids = members.map(({ id }) => id);
  const dispatchers = new Dispatchers();
  dispatchers.takeFilters(network);
  for (const member of members) dispatchers.add(member);

  const work = async (): Promise<Lane | undefined> => {
    await requireUnchanged(client, ids, start);
    const lane = await insertLane(client, context, start);
    const sources = network.sources.map(({ source }) => source);
    const later = await (start.survivorsOnly ? laterAdditions : laterChanges)(client, sources, step);
    const matchIds = network.matches.map(({ id }) => id);
    const tables = new Map([...network.states, ...matchIds].map((id, i) => [id, `state_${lane}_${i}`]));
    const options = { clock: timestampSql(clock), table: (id: string) => `argus_private.${tables.get(id)}` };
    const plan = planBuild(network, { ...options, later: ({ source }) => later.get(source) });
    const site = { ...options, statements, dispatchers, network, plan };
    const rows = await fill(site, maxStateRows);
    if (ids.length > 0) {
      const matches = await gatherMatches(site, maxMatches);
      await statements.run(`SELECT argus_private.replace_matches(${idsSql(ids)}, ${matches.sql}, ${position})`);
    }
    if (start.survivorsOnly) {
      await passStart(client, ids);
      await client.query('DELETE FROM argus_private.lanes WHERE id = $1', [lane]);
      runtime.hasLeftovers = true;
      return undefined;
    }
    if (matchIds.length > 0) await statements.run(`DROP TABLE ${matchIds.map(options.table).join(', ')}`);
    await client.query(`SET LOCAL statement_timeout = ${timeLimit}`);
    await enroll(client, lane, members);
    const paused = await activateAll(client, plans);
    await withdraw(client, paused);
    for (const id of paused) dispatchers.delete(id);
    const layout = new Layout({ group: groupsOf(plans, rows), node, table: tables });
    await layout.save(client, lane, Layout.EMPTY);
    return new Lane(runtime, lane, context, layout, { step, clock }, dispatchers);
  };
  const settings = [...FIXED_PLANS.filter((setting) => !setting.includes('seqscan')), 'cursor_tuple_fraction = 1'];
  const tables = network.sources.map(({ table }) => table);
  return transaction(client, work, beginReading(tables, context, timeLimit, settings)).catch((error: unknown) => {
    if (error instanceof Error) blamed.set(error, dispatchers.blamedFor(error));
    throw error;
  });
}
