// One batch of a stream. Its state, its output and its position commit together.
import { sql } from 'kysely';
import type { Harvest } from '../../../../mining/windows/partition.js';
import { type Client, transaction, valueOf } from '../../../database/database.js';
import { queries } from '../../../database/queries.js';
import { Owner } from '../core/owner.js';
import type { StreamPlan } from '../core/plan.js';
import { begin, claim, type Stream } from '../core/stream.js';
import type { BatchSizes } from './batch-sizes.js';
import type { Overflow } from './gather.js';
import { type InputRows, readBatch, upTo } from './input.js';
import { type AggregateHost, Machine } from './machine.js';
import { writeOutput } from './output.js';
import { feedOf, type Head, type Place, type RowSource } from './row-source.js';
import type { States } from './states.js';

export interface TurnContext extends AggregateHost {
  readonly client: Client;
  readonly states: States;
  readonly sizes: BatchSizes;
}

const SAMPLE_STEPS = 1024;
const LEAST_SAMPLE = 0.01;

/** The further a stream is behind its `shed_after`, the smaller the share of rows that it keeps. */
function samplingOf({ shedMs }: Stream, { age }: Head): number | null {
  if (shedMs === null || age === null || age <= shedMs) return null;
  return Math.ceil(Math.max(LEAST_SAMPLE, shedMs / age) * SAMPLE_STEPS) / SAMPLE_STEPS;
}

async function read(
  client: Client,
  stream: Stream,
  plan: StreamPlan,
  feed: RowSource,
  sampling: number | null,
): Promise<{ batch: InputRows | Overflow; shed: number }> {
  if (sampling === null) return { batch: await readBatch(client, stream, plan, feed), shed: 0 };
  const kept = `hashint8(_l.change * 1000003 + _l.n) & ${SAMPLE_STEPS - 1} < ${sampling * SAMPLE_STEPS}`;
  const shed = await valueOf<number>(
    client,
    `SELECT count(*)::integer FROM ${feed.from} WHERE ${feed.where} AND NOT (${kept})`,
  );
  return { batch: await readBatch(client, stream, plan, { ...feed, where: `${feed.where} AND ${kept}` }), shed };
}

function rowsByKey({ rows, columns }: InputRows, key: number | null): Map<string, number[]> {
  if (key === null) return new Map(rows === 0 ? [] : [['[]', upTo(rows)]]);
  const found = new Map<string, number[]>();
  for (let at = 0; at < rows; at++) {
    const text = columns[key][at] as string;
    const list = found.get(text);
    if (list) list.push(at);
    else found.set(text, [at]);
  }
  return found;
}

async function feedGroup(
  { client, states, progress }: TurnContext,
  owner: Owner,
  machine: Machine,
  batch: InputRows,
): Promise<Harvest> {
  const { partitioning, applier, group } = machine;
  const [columns, byKey] = [group.inputs.map((input) => batch.columns[input]), rowsByKey(batch, group.key)];
  const harvest = partitioning.harvest(batch.rows);
  await states.visit(client, machine, [...byKey.keys()], async (portion) => {
    for (const { key, partition } of portion) {
      const rows = byKey.get(key) ?? [];
      if (applier)
        applier.apply(partitioning.tracks[0].current(partition.tracks[0]), columns, rows, harvest.results[0], progress);
      else partitioning.feed(partition, columns, rows, harvest);
    }
    await machine.settle(owner);
    if (!applier) await states.save(client, machine, portion, columns, byKey);
  });
  return harvest;
}

/**
 * Returns whether it wrote what a profile or another stream reads.
 * If the rows have too many bytes it takes none and returns undefined, and the stream's next batch has fewer.
 */
export async function runBatch(
  turnContext: TurnContext,
  stream: Stream,
  plan: StreamPlan,
  head: Head,
  last: Place | undefined,
): Promise<boolean | undefined> {
  const { client, sizes } = turnContext;
  const sampling = samplingOf(stream, head);
  // The user's tables are read in a transaction of their own, so that no lock on them is held while the aggregates
  // work.
  const { feed, batch, shed } = await transaction(
    client,
    async () => {
      const chosen = await feedOf(client, stream, head, sizes.rowsFor(stream.id, plan.batchRows), last);
      return { feed: chosen, ...(await read(client, stream, plan, chosen, sampling)) };
    },
    begin(stream, 'REPEATABLE READ'),
  );
  if (!batch.columns) {
    sizes.lower(stream.id, feed.rows, batch.bytes);
    return undefined;
  }
  sizes.raise(stream.id, plan.batchRows, feed.rows, batch.bytes);

  return transaction(
    client,
    async () => {
      await claim(client, stream);
      const harvests: Harvest[] = [];
      for (const group of plan.groups)
        harvests.push(await feedGroup(turnContext, new Owner(client, stream), new Machine(turnContext, group), batch));
      const written = await writeOutput(client, stream, plan, batch, harvests);
      await client.query(feed.consume);
      const late = Math.max(0, ...harvests.map((harvest) => harvest.late));
      const { isRead } = await queries(client)
        .updateTable('argus_private.stream_runs as r')
        .set((eb) => ({
          last_seq: eb('last_seq', '+', written),
          rows_in: eb('rows_in', '+', batch.rows),
          late_rows: eb('late_rows', '+', late),
          shed_rows: eb('shed_rows', '+', shed),
          sampling,
          error: null,
        }))
        .where('id', '=', stream.id)
        .returning(sql<boolean>`EXISTS (SELECT FROM argus_private.sources s WHERE s.relation = r.output)`.as('isRead'))
        .executeTakeFirstOrThrow();
      return isRead && written > 0;
    },
    `${begin(stream)} SET LOCAL idle_in_transaction_session_timeout = 0`,
  );
}
