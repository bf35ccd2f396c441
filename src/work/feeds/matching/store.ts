// A feed's partitions in the database, with those that were used lately in memory too.
import { groupBy, sum } from '../../../../common/collections.js';
import type { Chunk, Row } from '../../../../patterns/automaton/sequence.js';
import type { PartitionStore } from '../../../../patterns/feed/partition-store.js';
import { Partition } from '../../../../patterns/feed/partition.js';
import { storedRows, storedText } from '../../../../values/rows.js';
import { textLength } from '../../../../values/size.js';
import type { Host } from './messages.js';

type Heading = Omit<Chunk, 'first'> & { first: string; due: number | null };

/** In rows, with each partition and chunk counting as a few, and a row with long text as many. */
const CACHE_SIZE = 300_000;
const BYTES_AT_ONCE = 32_000_000;
/** A longer chunk is written by itself, since to split its line would cost as much as to store it. */
const LONG_CHUNK = 1_000_000;

const HEADINGS = `
  SELECT c.part AS partition, c.id, c.previous, c.size, c.weight, c.first,
         CASE WHEN c.previous = 0
              THEN (SELECT a.due FROM argus_private.feed_alarms a WHERE a.feed = $1 AND a.part = c.part) END AS due
  FROM unnest($2::text[]) AS k,
    LATERAL (SELECT * FROM argus_private.feed_chunks WHERE feed = $1 AND part = k OFFSET 0) AS c`;

const BODIES = `
  SELECT c.rows, c.checkpoint FROM unnest($2::text[], $3::integer[]) WITH ORDINALITY AS k (part, id, n),
    LATERAL (SELECT * FROM argus_private.feed_chunks WHERE feed = $1 AND part = k.part AND id = k.id OFFSET 0) AS c
  ORDER BY k.n`;

const REPLACE = `
  ON CONFLICT (feed, part, id) DO UPDATE
  SET (previous, size, weight, first, checkpoint, rows)
    = (excluded.previous, excluded.size, excluded.weight, excluded.first, excluded.checkpoint, excluded.rows)`;

const WRITE_ONE = `
  INSERT INTO argus_private.feed_chunks VALUES ($1, $2, $3, $4, $5, $6, $7, nullif($8, ''), $9) ${REPLACE}`;

/** JSON text has no control characters, so two of them can part the chunks and their fields with nothing escaped. */
const WRITE = `
  INSERT INTO argus_private.feed_chunks
  SELECT $1, f[1], f[2]::integer, f[3]::integer, f[4]::integer, f[5]::integer, f[6], nullif(f[7], ''), f[8]
  FROM string_to_table($2, chr(30)) AS line, string_to_array(line, chr(31)) AS f ${REPLACE}`;

const DELETE = `
  DELETE FROM argus_private.feed_chunks WHERE ctid = ANY (ARRAY(
    SELECT (SELECT ctid FROM argus_private.feed_chunks WHERE feed = $1 AND part = k.part AND id = k.id)
    FROM unnest($2::text[], $3::integer[]) AS k (part, id)))`;

const ALARMS = `
  WITH given AS (SELECT * FROM unnest($2::text[], $3::float8[]) AS k (part, due)),
  cleared AS (
    DELETE FROM argus_private.feed_alarms
    WHERE feed = $1 AND part = ANY (ARRAY(SELECT part FROM given WHERE due = 'Infinity')))
  INSERT INTO argus_private.feed_alarms SELECT $1, part, due FROM given WHERE due < 'Infinity'
  ON CONFLICT (feed, part) DO UPDATE SET due = excluded.due`;

const DUE = 'SELECT ARRAY(SELECT part FROM argus_private.feed_alarms WHERE feed = $1 AND due < $2) AS parts';

function inOrder(headings: readonly Heading[]): Chunk[] {
  const after = new Map(headings.map((heading) => [heading.previous, heading]));
  const chunks: Chunk[] = [];
  for (let next = after.get(0); next; next = after.get(next.id)) {
    const { partition, id, previous, size, weight, first } = next;
    chunks.push({
      partition,
      id,
      previous,
      size,
      first: JSON.parse(first) as Row,
      weight,
      rows: undefined,
      checkpoint: undefined,
    });
  }
  return chunks;
}

const addressesOf = (chunks: readonly Chunk[]): unknown[] => [
  chunks.map(({ partition }) => partition),
  chunks.map(({ id }) => id),
];

export class Store {
  readonly #cache = new Map<string, { readonly partition: Partition; readonly due: number; readonly size: number }>();
  #size = 0;

  constructor(
    readonly host: Host,
    readonly feed: number,
    readonly hasLongValues: boolean,
  ) {}

  #query<Found>(text: string, values: unknown[]): Promise<Found[]> {
    return this.host.query({ text, values }) as Promise<Found[]>;
  }

  /** The partitions whose results the clock changes before a time, in microseconds. */
  async dueBefore(clock: number): Promise<string[]> {
    const [{ parts }] = await this.#query<{ parts: string[] }>(DUE, [this.feed, clock]);
    return parts;
  }

  partitionStore(services: Pick<PartitionStore, 'attempt' | 'pause'>): PartitionStore {
    return {
      ...services,
      open: (keys) => this.#open(keys),
      load: (chunks) => this.#load(chunks),
      save: (partitions) => this.#save(partitions),
    };
  }

  async #open(keys: readonly string[]): Promise<Partition[]> {
    const missing = keys.filter((key) => !this.#cache.has(key));
    const found = groupBy(
      missing.length > 0 ? await this.#query<Heading>(HEADINGS, [this.feed, missing]) : [],
      ({ partition }) => partition,
    );
    for (const key of missing) {
      const headings = found.get(key) ?? [];
      const due = headings.find(({ previous }) => previous === 0)?.due ?? Infinity;
      this.#cache.set(key, { partition: Object.assign(new Partition(key, inOrder(headings)), { due }), due, size: 0 });
    }
    return keys.flatMap((key) => this.#cache.get(key)?.partition ?? []);
  }

  async #load(chunks: readonly Chunk[]): Promise<void> {
    const bodies = await this.#query<{ rows: string; checkpoint: string | null }>(BODIES, [
      this.feed,
      ...addressesOf(chunks),
    ]);
    if (bodies.length !== chunks.length) throw new Error('some of the stored rows are missing');
    for (const [i, { rows, checkpoint }] of bodies.entries())
      [chunks[i].rows, chunks[i].checkpoint] = [storedRows(rows, chunks[i].size), checkpoint];
  }

  async #write(chunks: readonly Chunk[]): Promise<void> {
    const lines: string[] = [];
    let bytes = 0;
    const flush = async (): Promise<void> => {
      await this.host.query({ name: 'chunks', text: WRITE, values: [this.feed, lines.splice(0).join('\x1e')] });
      bytes = 0;
    };
    for (const { partition, id, previous, size, weight, first, checkpoint, rows } of chunks) {
      const text = storedText(rows ?? []);
      const fields = [partition, id, previous, size, weight, JSON.stringify(first), checkpoint ?? '', text];
      if (text.length > LONG_CHUNK) {
        await this.#query(WRITE_ONE, [this.feed, ...fields]);
        continue;
      }
      const line = fields.join('\x1f');
      lines.push(line);
      bytes += line.length;
      if (bytes >= BYTES_AT_ONCE) await flush();
    }
    if (lines.length > 0) await flush();
  }

  async #save(partitions: readonly Partition[]): Promise<void> {
    const dropped = partitions.flatMap((partition) => partition.dropped.splice(0));
    if (dropped.length > 0) await this.#query(DELETE, [this.feed, ...addressesOf(dropped)]);
    await this.#write(partitions.flatMap(({ dirty }) => [...dirty]));
    const rescheduled = partitions.filter(({ key, due }) => this.#cache.get(key)?.due !== due);
    if (rescheduled.length > 0)
      await this.#query(ALARMS, [this.feed, rescheduled.map(({ key }) => key), rescheduled.map(({ due }) => due)]);
    for (const partition of partitions) this.#keep(partition);
    for (const [key, { size }] of this.#cache) {
      if (this.#size <= CACHE_SIZE) break;
      this.#cache.delete(key);
      this.#size -= size;
    }
  }

  #keep(partition: Partition): void {
    const { key, chunks, due, tracers } = partition;
    partition.unload();
    const last = chunks.at(-1);
    const size =
      8 +
      2 * chunks.length +
      (last ? last.size + (last.weight >> 5) : 0) +
      (this.hasLongValues ? sum(last?.rows?.map(textLength) ?? []) >> 8 : 0) +
      (sum([...tracers.values()].map(({ length }) => length)) >> 3);
    this.#size += size - (this.#cache.get(key)?.size ?? 0);
    this.#cache.delete(key);
    this.#cache.set(key, { partition, due, size });
  }
}
