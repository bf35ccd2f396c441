// Plans a stream, and makes the database ready for it: capture, the output table, and the backfill.
import { sql } from 'kysely';
import { identifier } from '../../../common/text.js';
import { type Aggregate, BadCall } from '../../../mining/core/aggregate.js';
import { type Client, rowsOf, transaction, valueOf } from '../../database/database.js';
import { lockTables } from '../../database/locks.js';
import { call, queries } from '../../database/queries.js';
import { shapeOf, type StreamPlan } from './core/plan.js';
import { begin, claim, type Stream } from './core/stream.js';
import { learnerOf, Waiting } from './plan/callees.js';
import { planStream } from './plan/planner.js';
import { sortBackfill } from './run/input.js';

/** The streams that read a new table start at its first row. Those that waited for a model try again. */
const WAKE_FOLLOWERS = `
  SELECT argus_private.capture_in_order(r.output), argus_private.note_stream(s.id, NULL)
  FROM argus_private.stream_runs r, argus.streams s
  WHERE r.id = $1 AND s.analysis ->> 'leads' = r.output::text`;

/**
 * A table keeps its rows unless a new query has other columns, or starts again from a backfill.
 * Returns whether it woke other streams.
 */
async function fitOutput(
  client: Client,
  stream: Stream,
  { output: { columns }, version }: StreamPlan,
): Promise<boolean> {
  const [{ table, present }] = await rowsOf<{ table: string; present: Record<string, string> | null }>(
    client,
    `
    SELECT format('argus_streams.%I', s.name) AS table,
           (SELECT json_object_agg(attname, format_type(atttypid, -1)) FROM pg_attribute WHERE attrelid = r.output AND attnum > 1 AND NOT attisdropped) AS present
    FROM argus.streams s JOIN argus_private.stream_runs r USING (id) WHERE id = $1`,
    [stream.id],
  );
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
  await client.query(`${present ? `DROP TABLE ${table};` : ''}
    CREATE TABLE ${table} (seq bigint CONSTRAINT "argus output ${stream.id}" PRIMARY KEY, ${columns.map(({ name, type }) => `${identifier(name)} ${type}`).join(', ')})`);
  await client.query(
    `
    WITH noted AS (UPDATE argus_private.stream_runs SET output = $2 WHERE id = $1) SELECT argus_private.share_output($2, owner) FROM argus.streams WHERE id = $1`,
    [stream.id, table],
  );
  return (await rowsOf(client, WAKE_FOLLOWERS, [stream.id])).length > 0;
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
      return {
        ...planned,
        mark: await valueOf<string>(
          client,
          'SELECT argus_private.stream_mark(owner, $2) FROM argus.streams WHERE id = $1',
          [stream.id, planned.uses],
        ),
      };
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
