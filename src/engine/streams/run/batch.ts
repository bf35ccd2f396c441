// One batch of a stream. Its state, its output and its position commit together.
import type { Harvest } from '../../../../mining/windows/partition.js';
import { type Client, transaction, valueOf } from '../../connection/database.js';
import { begin, claim, type Member } from '../member.js';
import { Owner } from '../owner.js';
import type { Plan } from '../plan/plan.js';
import type { BatchSizes } from './batch-sizes.js';
import { type Feed, feedOf, type Head, type Place } from './feed.js';
import type { Overflow } from './gather.js';
import { type Batch, readBatch, upTo } from './input.js';
import { Machine, type Workshop } from './machine.js';
import { writeOutput } from './output.js';
import type { States } from './states.js';

export interface Bench extends Workshop {
  readonly client: Client;
  readonly states: States;
  readonly sizes: BatchSizes;
}

const SAMPLE_STEPS = 1024;
const LEAST_SAMPLE = 0.01;

/** The further a stream is behind its `shed_after`, the smaller the share of rows that it keeps. */
function samplingOf({ shedMs }: Member, { age }: Head): number | null {
  if (shedMs === null || age === null || age <= shedMs) return null;
  return Math.ceil(Math.max(LEAST_SAMPLE, shedMs / age) * SAMPLE_STEPS) / SAMPLE_STEPS;
}

async function read(
  client: Client,
  member: Member,
  plan: Plan,
  feed: Feed,
  sampling: number | null,
): Promise<{ batch: Batch | Overflow; shed: number }> {
  if (sampling === null) return { batch: await readBatch(client, member, plan, feed), shed: 0 };
  const kept = `hashint8(_l.change * 1000003 + _l.n) & ${SAMPLE_STEPS - 1} < ${sampling * SAMPLE_STEPS}`;
  const shed = await valueOf<number>(
    client,
    `SELECT count(*)::integer FROM ${feed.from} WHERE ${feed.where} AND NOT (${kept})`,
  );
  return { batch: await readBatch(client, member, plan, { ...feed, where: `${feed.where} AND ${kept}` }), shed };
}

function rowsByKey({ rows, columns }: Batch, key: number | null): Map<string, number[]> {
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
  { client, states, progress }: Bench,
  owner: Owner,
  machine: Machine,
  batch: Batch,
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
  bench: Bench,
  member: Member,
  plan: Plan,
  head: Head,
  last: Place | undefined,
): Promise<boolean | undefined> {
  const { client, sizes } = bench;
  const sampling = samplingOf(member, head);
  // The user's tables are read in a transaction of their own, so that no lock on them is held while the aggregates work.
  const { feed, batch, shed } = await transaction(
    client,
    async () => {
      const chosen = await feedOf(client, member, head, sizes.rowsFor(member.id, plan.batchRows), last);
      return { feed: chosen, ...(await read(client, member, plan, chosen, sampling)) };
    },
    begin(member, 'REPEATABLE READ'),
  );
  if (!batch.columns) {
    sizes.lower(member.id, feed.rows, batch.bytes);
    return undefined;
  }
  sizes.raise(member.id, plan.batchRows, feed.rows, batch.bytes);

  return transaction(
    client,
    async () => {
      await claim(client, member);
      const harvests: Harvest[] = [];
      for (const group of plan.groups)
        harvests.push(await feedGroup(bench, new Owner(client, member), new Machine(bench, group), batch));
      const written = await writeOutput(client, member, plan, batch, harvests);
      await client.query(feed.consume);
      const isRead = await valueOf<boolean>(
        client,
        `
      UPDATE argus_private.stream_runs r
      SET last_seq = last_seq + $2, rows_in = rows_in + $3, late_rows = late_rows + $4, shed_rows = shed_rows + $5, sampling = $6, error = NULL
      WHERE id = $1 RETURNING EXISTS (SELECT FROM argus_private.sources s WHERE s.relation = r.output)`,
        [member.id, written, batch.rows, Math.max(0, ...harvests.map(({ late }) => late)), shed, sampling],
      );
      return isRead && written > 0;
    },
    `${begin(member)} SET LOCAL idle_in_transaction_session_timeout = 0`,
  );
}
