// Builds a new lane for some plans: its tables, and its profiles' results, as of one moment and in one transaction.
// It reads only the source tables and their logs, so no running lane waits for it.
import { groupBy, required } from '../../../rete/collections.js';
import type { Note } from '../../../rete/compilation.js';
import { type Build, planBuild } from '../../../rete/delta/build.js';
import { Network } from '../../../rete/network/network.js';
import {
  type Client,
  type Context,
  FIXED_PLANS,
  idsSql,
  timestampSql,
  transaction,
  valueOf,
} from '../connection/database.js';
import { conflictError, type Failure, limitError } from '../connection/failures.js';
import { Lane } from '../lanes/lane.js';
import { type Group, Layout } from '../lanes/layout.js';
import { enroll, enrolmentsOf, withdraw } from '../lanes/members.js';
import { Audiences } from '../matching/audiences.js';
import { historyFor } from '../matching/history.js';
import { Matches } from '../matching/matches.js';
import { Statements } from '../matching/statements.js';
import { activate } from './outcomes.js';
import { beginReading, laterChanges } from './past.js';
import type { Plan } from './planner.js';
import type { Term } from '../term.js';
import type { Moment } from '../timeline.js';

export interface Start extends Moment {
  /** The step, or for the present a point just after it, at which nothing is silent any more. */
  readonly position: number;
}

/** Profiles that start from the present were checked some time ago, and must not see the rows written after a later edit or a revoked right. */
export async function requireUnchanged(
  client: Client,
  ids: readonly number[],
  { step, position }: Start,
): Promise<void> {
  if (position > step && (await valueOf<boolean>(client, 'SELECT argus_private.has_drifted($1)', [ids])))
    throw conflictError('it, its tables or its rights keep changing');
}

const blamed = new WeakMap<object, readonly number[] | undefined>();

/** The profiles that a build failed for, where that is known. */
export function blamedInBuild({
  error,
  profile,
}: Exclude<Failure, { kind: 'passing' }>): readonly number[] | undefined {
  return profile === undefined ? blamed.get(error) : [profile];
}

/** What the parts of one build have in common. */
interface Site {
  readonly statements: Statements;
  readonly audiences: Audiences;
  readonly network: Network;
  readonly plan: Build;
  readonly clock: string;
  table(id: string): string;
}

/** Returns the rows of state. Each statement stops just past the limit. */
async function fill(site: Site, most: number): Promise<number> {
  const { statements, audiences, network, clock } = site;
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
    const audience = required(audiences.ofMatch(match.id), 'the filters');
    const insert = (query: string): string =>
      limited(`INSERT INTO ${site.table(match.id)} SELECT * FROM (${query}) AS _x`);
    for await (const rows of historyFor(statements, audience, input, network.node(match.inputs[0]).columns)) {
      matched += (await audience.select<[number]>(statements, rows, clock, insert))?.[0] ?? 0;
      requireRoom();
    }
  }
  return stored;
}

/** The whole result of every newcomer, from one scan of each root. */
async function gatherMatches({ statements, audiences, network, plan, clock }: Site, most: number): Promise<Matches> {
  const matches = new Matches('built', most);
  for (const root of new Set(network.productions.map((production) => production.root))) {
    const audience = audiences.ofRoot(root);
    for await (const rows of historyFor(statements, audience, plan.rows(root), network.node(root).columns)) {
      await matches.gather(statements, audience, rows, clock);
      if (matches.isOverfull) return matches;
    }
  }
  return matches;
}

/** Returns those that were computed only for their silent matches, and are now paused. */
async function activateAll(client: Client, plans: readonly Plan[]): Promise<number[]> {
  const paused: number[][] = [];
  for (const alike of groupBy(plans, ({ compiled }) => JSON.stringify(compiled.key)).values()) {
    const ids = alike.flatMap(({ newcomers }) => newcomers.map(({ id }) => id));
    paused.push(await activate(client, ids, alike[0].compiled.key, null));
  }
  return paused.flat();
}

function groupsOf(plans: readonly Plan[], rows: number): Map<string, Group> {
  const scanned: Note[] =
    plans.length > 1 ? [{ rule: 'share-scans', text: 'history was read once for all that were built with it' }] : [];
  return new Map(
    plans.map(({ id, shape, family, compiled: { production, notes, joinsConstants } }) => [
      id,
      { id, shape, production, notes: [...notes, ...scanned], joinsConstants, family, rows: rows / plans.length },
    ]),
  );
}

export async function build(
  term: Term,
  client: Client,
  plans: readonly Plan[],
  context: Context,
  start: Start,
  timeLimit: number,
): Promise<Lane> {
  const { step, clock, position } = start;
  const { maxStateRows, maxMatches } = term.settings;
  const statements = new Statements(client, Date.now() + timeLimit);
  const node = new Map(plans.flatMap(({ compiled }) => compiled.nodes).map((each) => [each.id, each]));
  const network = new Network(
    node,
    plans.map(({ compiled }) => compiled.production),
  );
  const members = plans.flatMap(({ id, compiled, newcomers }) => enrolmentsOf(id, compiled, newcomers));
  const ids = members.map(({ id }) => id);
  const audiences = new Audiences();
  audiences.takeFilters(network);
  for (const member of members) audiences.add(member);

  const work = async (): Promise<Lane> => {
    await requireUnchanged(client, ids, start);
    const lane = await valueOf<number>(
      client,
      `INSERT INTO argus_private.lanes (context, step, clock) VALUES ($1, $2, ${timestampSql(clock)}) RETURNING id`,
      [context, step],
    );
    const sources = network.sources.map(({ source }) => source);
    const later = await laterChanges(client, sources, step);
    const matchIds = network.matches.map(({ id }) => id);
    const tables = new Map([...network.states, ...matchIds].map((id, i) => [id, `state_${lane}_${i}`]));
    const options = { clock: timestampSql(clock), table: (id: string) => `argus_private.${tables.get(id)}` };
    const plan = planBuild(network, { ...options, later: ({ source }) => later.get(source) });
    const site = { ...options, statements, audiences, network, plan };
    const rows = await fill(site, maxStateRows);
    if (ids.length > 0) {
      const matches = await gatherMatches(site, maxMatches);
      await statements.run(`SELECT argus_private.replace_matches(${idsSql(ids)}, ${matches.sql}, ${position})`);
    }
    if (matchIds.length > 0) await statements.run(`DROP TABLE ${matchIds.map(options.table).join(', ')}`);
    await client.query(`SET LOCAL statement_timeout = ${timeLimit}`);
    await enroll(client, lane, members);
    const paused = await activateAll(client, plans);
    await withdraw(client, paused);
    for (const id of paused) audiences.delete(id);
    const layout = new Layout({ group: groupsOf(plans, rows), node, table: tables });
    await layout.save(client, lane, Layout.EMPTY);
    return new Lane(term, lane, context, layout, { step, clock }, audiences);
  };
  const settings = [...FIXED_PLANS.filter((setting) => !setting.includes('seqscan')), 'cursor_tuple_fraction = 1'];
  const tables = network.sources.map(({ table }) => table);
  return transaction(client, work, beginReading(tables, context, timeLimit, settings)).catch((error: unknown) => {
    if (error instanceof Error) blamed.set(error, audiences.blamedFor(error));
    throw error;
  });
}
