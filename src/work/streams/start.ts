// Plans a stream, and makes the database ready for it: capture, the output table, and the backfill.
import { sql } from 'kysely';
import { identifier } from '../../../common/text.js';
import { type Aggregate, BadCall } from '../../../mining/core/aggregate.js';
import { type Client, transaction } from '../../database/database.js';
import { lockTables } from '../../database/locks.js';
import { call, queries } from '../../database/queries.js';
import { shapeOf, type StreamPlan } from './core/plan.js';
import { begin, claim, type Stream } from './core/stream.js';
import { learnerOf, Waiting } from './plan/callees.js';
import { planStream } from './plan/planner.js';
import { sortBackfill } from './run/input.js';

/** The streams that read a new table start at its first row. Those that waited for a model try again. */
async function wakeFollowers(client: Client, { id }: Stream): Promise<boolean> {
  const followers = await queries(client)
    .selectFrom(['argus_private.stream_runs as r', 'argus.streams as s'])
    .select(({ fn }) => [
      fn('argus_private.capture_in_order', ['r.output']).as('source'),
      fn('argus_private.note_stream', ['s.id', sql`NULL`]).as('noted'),
    ])
    .where('r.id', '=', id)
    .where(sql<boolean>`s.analysis ->> 'leads' = r.output::text`)
    .execute();
  return followers.length > 0;
}

/** The name that a stream's table should have, and the types of the columns that it has, if there is one. */
function outputOf(client: Client, { id }: Stream): Promise<{ table: string; present: Record<string, string> | null }> {
  return queries(client)
    .selectFrom('argus.streams as s')
    .innerJoin('argus_private.stream_runs as r', 'r.id', 's.id')
    .select((eb) => [
      sql<string>`format('argus_streams.%I', s.name)`.as('table'),
      eb
        .selectFrom('pg_attribute')
        .select(sql<Record<string, string>>`json_object_agg(attname, format_type(atttypid, -1))`.as('types'))
        .whereRef('attrelid', '=', 'r.output')
        .where('attnum', '>', 1)
        .where('attisdropped', '=', false)
        .as('present'),
    ])
    .where('s.id', '=', id)
    .executeTakeFirstOrThrow();
}

/**
 * A table keeps its rows unless a new query has other columns, or starts again from a backfill.
 * Returns whether it woke other streams.
 */
async function fitOutput(
  client: Client,
  stream: Stream,
  { output: { columns }, version }: StreamPlan,
): Promise<boolean> {
  const { table, present } = await outputOf(client, stream);
  const isNew = stream.plan?.version !== version;
  const changes = columns
    .filter(({ name, type }) => present?.[name] !== type)
    .map(({ name, type }) =>
      present && Object.hasOwn(present, name)
        ? `ALTER ${identifier(name)} TYPE ${type} USING CAST(${identifier(name)} AS ${type})`
        : `ADD ${identifier(name)} ${type}`,
    );
  if (present && !(isNew && (changes.length > 0 || Object.keys(present).length > columns.length))) {
    if (changes.length > 0) await client.query(`ALTER TABLE ${table} ${changes.join(', ')}`);
    if (isNew && stream.unfilled) await client.query(`DELETE FROM ${table}`);
    return false;
  }
  const declared = columns.map(({ name, type }) => `${identifier(name)} ${type}`);
  await client.query(`${present ? `DROP TABLE ${table};` : ''}
    CREATE TABLE ${table} (seq bigint CONSTRAINT "argus output ${stream.id}" PRIMARY KEY, ${declared.join(', ')})`);
  await queries(client)
    .with('noted', (db) =>
      db.updateTable('argus_private.stream_runs').set({ output: table }).where('id', '=', stream.id),
    )
    .selectFrom('argus.streams')
    .select(sql`argus_private.share_output(${table}, owner)`.as('shared'))
    .where('id', '=', stream.id)
    .execute();
  return wakeFollowers(client, stream);
}

async function fitState(client: Client, stream: Stream, plan: StreamPlan): Promise<void> {
  const own = (each: StreamPlan): string =>
    JSON.stringify(each.groups.filter(({ holder }) => holder === stream.id).map(shapeOf));
  if (stream.plan?.version !== plan.version) await call(client, 'forget_state', stream.id);
  else if (own(stream.plan) !== own(plan))
    throw new BadCall(
      'what it has learnt no longer fits, since an aggregate or the type of an argument has changed; undo that, ' +
        'or edit its query to start afresh',
    );

  const learner = plan.groups.find(({ holder, applies }) => holder !== stream.id && !applies);
  if (!learner) return;
  await queries(client)
    .insertInto('argus_private.model_learners')
    .values({ instance: learner.holder, learner: JSON.stringify(learner) })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  if (shapeOf((await learnerOf(client, learner.holder)) ?? learner) !== shapeOf(learner)) {
    throw new BadCall(
      'the model has learnt with other arguments, options or window; use the same, or make a new model instance',
    );
  }
}

async function exists(client: Client, table: string): Promise<boolean> {
  const { found } = await queries(client)
    .selectNoFrom(sql<string | null>`to_regclass(${table})`.as('found'))
    .executeTakeFirstOrThrow();
  return found !== null;
}

/** Returns whether other streams have been woken. */
export async function startStream(client: Client, stream: Stream, known: readonly Aggregate[]): Promise<boolean> {
  if (stream.leads.startsWith('argus_streams.') && !(await exists(client, stream.leads))) {
    throw new Waiting(`it waits for ${stream.leads}, whose stream has not started`);
  }
  // The mark is taken in the snapshot that the plan was made in, so a change in between shows.
  const { plan, uses, mark } = await transaction(
    client,
    async () => {
      const planned = await planStream(client, stream, known);
      const marked = await queries(client)
        .selectFrom('argus.streams')
        .select(sql<string>`argus_private.stream_mark(owner, ${planned.uses})`.as('mark'))
        .where('id', '=', stream.id)
        .executeTakeFirst();
      return { ...planned, mark: marked?.mark };
    },
    begin(stream, 'REPEATABLE READ'),
  );
  const source = await call(client, 'capture_in_order', plan.leading.table);

  return transaction(
    client,
    async () => {
      await claim(client, stream);
      await fitState(client, stream, plan);
      await call(client, 'lead_stream', stream.id, source);
      await queries(client)
        .updateTable('argus_private.stream_runs')
        .set({
          plan: JSON.stringify(plan),
          uses: [...uses],
          mark,
          waits: false,
          error: sql`CASE WHEN NOT waits THEN error END`,
        })
        .where('id', '=', stream.id)
        .execute();
      return fitOutput(client, stream, plan);
    },
    begin(stream),
  );
}

export async function backfill(client: Client, stream: Stream, plan: StreamPlan): Promise<void> {
  await transaction(
    client,
    async () => {
      await claim(client, stream);
      await call(client, 'fill_backlog', stream.id);
      if (plan.backfillOrder.length > 0) await sortBackfill(client, stream, plan);
    },
    `${begin(stream, 'REPEATABLE READ')} ${lockTables([plan.leading.table])}`,
  );
}
