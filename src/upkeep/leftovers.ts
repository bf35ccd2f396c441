// Finds and forgets what profiles have left behind in the database.
import { type Kysely, type SelectQueryBuilder, sql } from 'kysely';
import { type Client, transaction } from '../database/database.js';
import { allOf, call, queries, type Schema } from '../database/queries.js';

const PRIVATE_SCHEMA = sql<number>`'argus_private'::regnamespace`;

/** The intermediate tables of all lanes and builds. */
export function stateTables(db: Kysely<Schema>): SelectQueryBuilder<Schema, 'pg_class', object> {
  return db
    .selectFrom('pg_class')
    .where('relnamespace', '=', PRIVATE_SCHEMA)
    .where('relkind', '=', 'r')
    .where('relname', '~', '^state_\\d+_\\d+$');
}

/**
 * Only a build from a profile's own start can be taken up again. `running` are the lanes that are being built now.
 * Returns whether any build had stopped.
 */
export async function giveUpBuilds(client: Client, running: readonly number[]): Promise<boolean> {
  const stopped = await queries(client)
    .with('given_up', (db) =>
      db
        .deleteFrom('argus_private.builds as b')
        .where('lane', '<>', allOf(running))
        .where((eb) =>
          eb.not(
            eb.exists(
              eb
                .selectFrom('argus_private.runs as r')
                .select('r.id')
                .where((eb) => eb('r.id', '=', eb.fn.any('b.profiles')))
                .where('r.from_step', 'is not', null),
            ),
          ),
        ),
    )
    .selectFrom('argus_private.builds')
    .select('lane')
    .where('lane', '<>', allOf(running))
    .execute();
  return stopped.length > 0;
}

/** The statements that drop the tables and functions which no lane or build has. */
export async function dropsOfUnused(client: Client): Promise<string[]> {
  const db = queries(client);
  const inLanes = db
    .selectFrom('argus_private.parts')
    .select(sql<string>`body #>> '{}'`.as('name'))
    .where('kind', '=', 'table');
  const building = db.selectFrom('argus_private.builds').select((eb) => eb.cast<string>('lane', 'text').as('lane'));
  const tables = stateTables(db)
    .select(sql<string>`'DROP TABLE ' || oid::regclass`.as('statement'))
    .where((eb) => eb(eb.cast<string>('relname', 'text'), 'not in', inLanes))
    .where(sql<string>`split_part(relname, '_', 2)`, 'not in', building);
  const running = db.selectFrom('argus_private.lanes').select(sql<string>`'lane_' || id`.as('name'));
  const functions = db
    .selectFrom('pg_proc')
    .select(sql<string>`'DROP FUNCTION ' || oid::regprocedure`.as('statement'))
    .where('proname', '>=', 'lane_')
    .where('proname', '<', 'lane_:')
    .where('pronamespace', '=', PRIVATE_SCHEMA)
    .where((eb) => eb(eb.cast<string>('proname', 'text'), 'not in', running));
  return (await tables.unionAll(functions).execute()).map(({ statement }) => statement);
}

export async function unusedSources(client: Client): Promise<number[]> {
  const sources = await queries(client)
    .selectFrom('argus_private.sources as s')
    .select('s.id')
    .where((eb) =>
      eb.not(
        eb.exists(
          eb
            .selectFrom('argus_private.lanes as l')
            .select('l.id')
            .where(sql<boolean>`s.id = ANY (l.sources)`),
        ),
      ),
    )
    .where(sql<boolean>`NOT argus_private.is_wanted(s)`)
    .execute();
  return sources.map(({ id }) => id);
}

/** Stops capture, in the caller's transaction, unless the source has come to be wanted again. */
export async function dropSource(client: Client, source: number): Promise<void> {
  await call(client, 'drop_source', source);
  await queries(client)
    .deleteFrom('argus_private.source_marks')
    .where('source', '=', source)
    .where('source', 'not in', (eb) => eb.selectFrom('argus_private.sources').select('id').where('id', '=', source))
    .execute();
}

/**
 * Without the lock, a new profile could come to rely on a row just as it is deleted, and a revoked right would then
 * pass unseen.
 */
export async function forgetDependencies(client: Client): Promise<void> {
  const unused = queries(client)
    .deleteFrom('argus_private.dependencies')
    .where(sql<boolean>`(role, name) NOT IN (SELECT * FROM argus_private.dependencies_of(NULL))`);
  const begin = 'BEGIN; LOCK TABLE argus_private.dependencies IN SHARE ROW EXCLUSIVE MODE';
  await transaction(client, () => unused.execute(), begin);
}

/** Leaves one count for each cause. It writes nothing if that is so already. */
export async function foldRepairs(client: Client): Promise<void> {
  const hasRepeats = queries(client)
    .selectFrom('argus_private.repairs')
    .select((eb) => eb(eb.fn.countAll(), '>', eb.fn.count('cause').distinct()).as('repeats'));
  await queries(client)
    .with('taken', (db) => db.deleteFrom('argus_private.repairs').where(hasRepeats.$asScalar()).returningAll())
    .insertInto('argus_private.repairs')
    .columns(['cause', 'profiles'])
    .expression((eb) =>
      eb
        .selectFrom('taken')
        .select(({ fn }) => ['cause', fn.sum('profiles').as('profiles')])
        .groupBy('cause'),
    )
    .execute();
}
