// Partitions' states. The database has a snapshot of each and a journal of the rows fed since, so a small batch writes
// little of a large model. A new snapshot is taken once the journal would outweigh the old one. Memory is only a cache.
import { createHash } from 'node:crypto';
import { Deserializer, Serializer } from 'node:v8';
import { sql } from 'kysely';
import type { Partition } from '../../../../mining/windows/partition.js';
import type { Columns } from '../../../../mining/windows/track.js';
import type { Client } from '../../../database/database.js';
import { limitError } from '../../../database/failures.js';
import { anyOf, queries } from '../../../database/queries.js';
import { upTo } from './input.js';
import type { Machine } from './machine.js';

export interface Held {
  readonly key: string;
  readonly hash: string;
  partition: Partition;
  snapshotBytes: number;
  journalBytes: number;
  entries: number;
}

/** What a row of the table costs, or an entry of the cache, beside its contents. */
const OVERHEAD = 200;
const BYTES_PER_VALUE = 9;
const FEW_ROWS = 16;
const OPENING_BRACKET = 0x5b;
const FIRST_PORTION = 16;
const MOST_PER_PORTION = 5000;

/** Each partition's entries come in order. */
function entriesOf(client: Client, holder: number, hashes: string[]): Promise<{ hash: string; body: Buffer }[]> {
  return queries(client)
    .selectFrom(sql<{ hash: string }>`unnest(${hashes}::text[])`.as<'wanted'>(sql`wanted (hash)`))
    .crossJoinLateral((eb) =>
      eb
        .selectFrom('argus_private.stream_states as s')
        .select('s.body')
        .where('s.holder', '=', holder)
        .where('s.hash', '=', sql<string>`wanted.hash::uuid`)
        .orderBy('s.entry')
        .as('stored'),
    )
    .select(['wanted.hash', 'stored.body'])
    .execute();
}

/**
 * The plain classes give each typed array a buffer of its own again, where `v8.deserialize` makes it a view of the
 * input.
 */
function serialize(value: unknown): Buffer {
  const serializer = new Serializer();
  serializer.writeHeader();
  serializer.writeValue(value);
  return serializer.releaseBuffer();
}

function deserialize<T>(bytes: Buffer): T {
  const deserializer = new Deserializer(bytes);
  deserializer.readHeader();
  return deserializer.readValue() as T;
}

/**
 * A serializer is a native object, which costs far more than a row or two.
 * JSON will do for rows that have no number which it lacks.
 */
function packEntry(rows: number, columns: Columns): Buffer {
  const fitsJson =
    rows <= FEW_ROWS &&
    columns.every((column) =>
      column.every((value) => typeof value !== 'number' || (Number.isFinite(value) && !Object.is(value, -0))),
    );
  return fitsJson ? Buffer.from(JSON.stringify([rows, columns])) : serialize([rows, columns]);
}

function unpackEntry(bytes: Buffer): [number, Columns] {
  return bytes[0] === OPENING_BRACKET ? (JSON.parse(bytes.toString()) as [number, Columns]) : deserialize(bytes);
}

const sizeOf = ({ key, snapshotBytes, journalBytes }: Held): number =>
  OVERHEAD + key.length + snapshotBytes + journalBytes;

export class States {
  /** The least recently used are first. */
  readonly #held = new Map<string, { held: Held; bytes: number; team: number }>();
  readonly #tokens = new Map<number, string>();
  #bytes = 0;
  #team = 0;
  #limit = 0;

  /**
   * Begins a team's turn. What is cached of it holds only if nothing has been committed since `token` was last given.
   */
  open(team: number, token: string, limit: number): void {
    [this.#team, this.#limit] = [team, limit];
    if (this.#tokens.get(team) !== token)
      for (const [name, entry] of this.#held) if (entry.team === team) this.#drop(name);
    this.#tokens.delete(team);
  }

  /** The turn has committed. */
  close(token: string): void {
    this.#tokens.set(this.#team, token);
  }

  #drop(name: string): void {
    this.#bytes -= this.#held.get(name)?.bytes ?? 0;
    this.#held.delete(name);
  }

  async #load(client: Client, machine: Machine, keys: readonly string[]): Promise<Held[]> {
    const {
      partitioning,
      group: { holder, prefix },
    } = machine;
    const missing = new Map<string, Held>();
    const all = keys.map((key) => {
      const cached = this.#held.get(`${holder} ${prefix}${key}`);
      if (cached) return cached.held;
      const hash = createHash('sha256')
        .update(prefix + key)
        .digest('hex')
        .slice(0, 32);
      const held = {
        key,
        hash,
        partition: undefined as unknown as Partition,
        snapshotBytes: 0,
        journalBytes: 0,
        entries: 0,
      };
      missing.set(hash, held);
      return held;
    });
    const stored = missing.size === 0 ? [] : await entriesOf(client, holder, [...missing.keys()]);
    for (const { hash, body } of stored) {
      const held = missing.get(hash) as Held;
      if (held.entries++ === 0)
        [held.partition, held.snapshotBytes] = [partitioning.convert(deserialize(body), 'load'), body.length];
      else {
        const [rows, columns] = unpackEntry(body);
        partitioning.feed(held.partition, columns, upTo(rows), partitioning.harvest(rows));
        held.journalBytes += OVERHEAD + body.length;
      }
    }
    for (const held of missing.values()) held.partition ??= partitioning.initialize();
    return all;
  }

  /** Hands over the partitions of some keys a portion at a time, so that they never take much more than the limit. */
  async visit(
    client: Client,
    machine: Machine,
    keys: readonly string[],
    work: (portion: readonly Held[]) => Promise<void>,
  ): Promise<void> {
    for (let [at, count] = [0, FIRST_PORTION]; at < keys.length;) {
      const portion = await this.#load(client, machine, keys.slice(at, at + count));
      await work(portion);
      for (const held of portion) {
        const name = `${machine.group.holder} ${machine.group.prefix}${held.key}`;
        this.#drop(name);
        this.#held.set(name, { held, bytes: sizeOf(held), team: this.#team });
        this.#bytes += sizeOf(held);
      }
      for (const name of this.#held.keys()) {
        if (this.#bytes <= this.#limit) break;
        this.#drop(name);
      }
      const largest = portion.reduce((most, held) => Math.max(most, sizeOf(held)), 0);
      [at, count] = [at + portion.length, Math.min(MOST_PER_PORTION, Math.ceil(this.#limit / 8 / largest))];
    }
  }

  /**
   * Records that partitions have been fed some rows.
   * What an aggregate in SQL did may not be repeatable, so it has no journal.
   */
  async save(
    client: Client,
    machine: Machine,
    portion: readonly Held[],
    columns: Columns,
    rowsOfKey: ReadonlyMap<string, readonly number[]>,
  ): Promise<void> {
    const {
      partitioning,
      group: { holder, prefix },
    } = machine;
    const replaced: string[] = [];
    const bodies = portion.map((held) => {
      const rows = rowsOfKey.get(held.key) ?? [];
      if (
        machine.sqlRunners.length === 0 &&
        held.journalBytes + OVERHEAD + BYTES_PER_VALUE * rows.length * Math.max(1, columns.length) < held.snapshotBytes
      ) {
        const entry = packEntry(
          rows.length,
          columns.map((column) => rows.map((at) => column[at])),
        );
        held.journalBytes += OVERHEAD + entry.length;
        held.entries++;
        return entry;
      }
      const snapshot = serialize(partitioning.convert(held.partition, 'save'));
      if (snapshot.length > this.#limit) {
        throw limitError(
          `the state of one partition has ${snapshot.length} bytes; shorten its window, ` +
            `or raise max_stream_memory in argus.settings`,
        );
      }
      if (held.entries > 0) replaced.push(held.hash);
      [held.snapshotBytes, held.journalBytes, held.entries] = [snapshot.length, 0, 1];
      partitioning.progress();
      return snapshot;
    });
    let offset = 1;
    const [hashes, starts] = [portion.map(({ hash }) => hash), bodies.map(({ length }) => (offset += length) - length)];
    if (replaced.length > 0)
      await queries(client)
        .deleteFrom('argus_private.stream_states')
        .where('holder', '=', holder)
        .where('hash', '=', anyOf(replaced))
        .execute();
    const [numbers, sizes] = [portion.map(({ entries }) => entries - 1), bodies.map(({ length }) => length)];
    // One buffer goes as it is, where an array of them would be spelt out in hex.
    await queries(client)
      .insertInto('argus_private.stream_states')
      .columns(['holder', 'hash', 'entry', 'body'])
      .expression(
        sql`SELECT ${holder}, hash, entry, substr(${Buffer.concat(bodies)}::bytea, start, size)
            FROM unnest(${hashes}::uuid[], ${numbers}::integer[], ${starts}::integer[], ${sizes}::integer[])
              AS u (hash, entry, start, size)`,
      )
      .execute();
    if (!machine.hasModels) return;
    const keys = portion.map(({ key }) => prefix + key);
    await queries(client)
      .insertInto('argus_private.stale_models')
      .columns(['holder', 'hash', 'key'])
      .expression(sql`SELECT ${holder}, * FROM unnest(${hashes}::uuid[], ${keys}::text[])`)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
}
