// Turns a batch's results into rows of the output table.
import { createHash } from 'node:crypto';
import { sql } from 'kysely';
import { identifier, literal } from '../../../../common/text.js';
import type { Result, Value } from '../../../../mining/core/aggregate.js';
import type { Harvest } from '../../../../mining/windows/partition.js';
import { BATCH_BYTES, cutBySize, textLength } from '../../../../values/size.js';
import type { Client } from '../../../database/database.js';
import { queries } from '../../../database/queries.js';
import { INTEGER, Owner } from '../core/owner.js';
import type { Output, Slot, StreamPlan } from '../core/plan.js';
import { Promised } from '../core/sql-aggregate.js';
import type { Stream } from '../core/stream.js';
import { Lines } from './copy.js';
import { type InputRows, upTo } from './input.js';

type Values = readonly Value[];

/** One array for each slot. `keys` are those of a keyed table's rows, with their partition. */
interface Rows {
  readonly count: number;
  readonly slots: readonly Values[];
  readonly keys?: readonly { readonly text: string; readonly deletes: boolean }[];
}

const ROWS_PER_INSERT = 100_000;

function settled(result: Result): Result {
  return result instanceof Promised ? result.value : result;
}

function gather(
  { output: { slots, key }, carried, groups }: StreamPlan,
  batch: InputRows,
  harvests: readonly Harvest[],
): Rows {
  const slides = groups[0]?.steps[0].window.slide == null ? undefined : harvests[0].slides.sort((a, b) => a.at - b.at);
  const values = slots.map((slot): Values => {
    if (slot.from === 'carried')
      return slides?.map((slide) => slide.carried[slot.index] ?? null) ?? batch.columns[carried[slot.index]];
    if (slot.from === 'result')
      return (slides?.map(({ results }) => results[slot.step]) ?? harvests[slot.group].results[slot.step]).map(settled);
    return slides?.map((slide) => (slot.from === 'slide' ? slide.number : slide.end)) ?? [];
  });
  const columnOf = (slot: Slot): number | undefined => (slot.from === 'result' ? slot.column : undefined);
  const table = slots.findIndex((slot) => columnOf(slot) !== undefined);
  if (table < 0) return { count: slides?.length ?? batch.rows, slots: values };

  const rows = values[table].flatMap((result, from) => ((result ?? []) as Values[]).map((cells) => ({ from, cells })));
  const partition = groups[(slots[table] as Slot & { from: 'result' }).group].key;
  const keyOf = ({ from, cells }: (typeof rows)[number]): NonNullable<Rows['keys']>[number] => ({
    text: JSON.stringify([
      partition === null ? '' : batch.columns[partition][slides?.[from].at ?? from],
      key?.map((column) => textOf(cells[column], '')),
    ]),
    deletes: cells.length > (key?.length ?? 0) && cells.every((cell, column) => cell === null || key?.includes(column)),
  });
  return {
    count: rows.length,
    slots: slots
      .map(columnOf)
      .map((column, i) => rows.map(({ from, cells }) => (column === undefined ? values[i][from] : cells[column]))),
    keys: key ? rows.map(keyOf) : undefined,
  };
}

function momentText(milliseconds: number): string {
  const whole = Math.floor(milliseconds);
  const microseconds = Math.min(999, Math.round((milliseconds - whole) * 1000));
  return `${new Date(whole).toISOString().slice(0, -1)}${String(microseconds).padStart(3, '0')}Z`;
}

function textOf(value: Value | undefined, type: string): string | null {
  if (typeof value === 'string') return value;
  if (value === null || value === undefined) return null;
  if (type === 'json' || type === 'jsonb') return JSON.stringify(value);
  if (typeof value === 'object') return arrayText(value, type, true);
  if (typeof value === 'number' && Number.isFinite(value) && /^(timestamp|date\b|interval)/.test(type))
    return type.startsWith('interval') ? `${value} ms` : momentText(value);
  return String(value);
}

function arrayText(values: Values, type: string, nests = false): string {
  const elements = values.map((value) => {
    const text = textOf(value, type);
    if (text === null) return 'NULL';
    return nests && typeof value === 'object'
      ? text
      : `"${/["\\]/.test(text) ? text.replace(/["\\]/g, '\\$&') : text}"`;
  });
  return `{${elements.join(',')}}`;
}

function linesOf(columns: readonly Values[], types: readonly string[]): Lines {
  const [lines, areIntegers] = [new Lines(), types.map((type) => INTEGER.test(type))];
  for (let row = 0; row < columns[0].length; row++) {
    for (let i = 0; i < columns.length; i++) {
      const value = columns[i][row];
      if (areIntegers[i] && typeof value === 'number' && value === (value & 0x7fffffff)) lines.addCount(value);
      else lines.addText(textOf(value, types[i]));
    }
    lines.endLine();
  }
  return lines;
}

async function insert(
  client: Client,
  stream: Stream,
  { columns, slots, select, plain, asOwner }: Output,
  seqs: readonly number[],
  values: readonly Values[],
): Promise<void> {
  const target =
    `argus_streams.${identifier(stream.name)} (seq, ` + `${columns.map(({ name }) => identifier(name)).join(', ')})`;
  if (plain)
    return linesOf(
      [seqs, ...plain.map((slot) => values[slot])],
      ['bigint', ...plain.map((slot) => slots[slot].type)],
    ).copyTo(client, target);
  const arrays = [`{${seqs.join(',')}}`, ...values.map((each, i) => arrayText(each, slots[i].type))];
  // In a select list the arrays are walked in step, and not stored first.
  const rows = (array: (i: number) => string): string => `
    SELECT _r._seq, ${select} FROM (
      SELECT _seq${slots.map(({ type }, i) => `, CAST(_${i} AS ${type}) AS _${i}`).join('')}
      FROM (SELECT unnest(CAST(${array(0)} AS bigint[]))
        AS _seq${slots.map((_, i) => `, unnest(CAST(${array(i + 1)} AS text[])) AS _${i}`).join('')}) AS _u) AS _r`;
  const into = `INSERT INTO ${target}`;
  if (!asOwner) {
    await client.query(`${into} ${rows((i) => `$${i + 1}`)}`, arrays);
    return;
  }
  const texts = ['_seq', ...columns.map((_, i) => `_c${i}`)].map(
    (name) => `CASE WHEN num_nulls(${name}) = 0 THEN concat(${name}) END`,
  );
  const computed = await new Owner(client, stream).select(
    `SELECT to_jsonb(ARRAY[${texts.join(', ')}]) FROM (${rows((i) => literal(arrays[i]))}) AS _o`,
  );
  const casts = [{ type: 'bigint' }, ...columns].map(({ type }, i) => `CAST(_o ->> ${i} AS ${type})`);
  await client.query(`${into} SELECT ${casts.join(', ')} FROM jsonb_array_elements($1) AS _o`, [
    JSON.stringify(computed),
  ]);
}

/** Deletes the rows that keys had before, and returns the places of the new rows that stay. */
async function replace(
  client: Client,
  { id, name, lastSeq }: Stream,
  keys: NonNullable<Rows['keys']>,
): Promise<number[]> {
  const newest = [...new Map(keys.map(({ text }, at) => [text, at])).values()].sort((a, b) => a - b);
  const hashes = (places: readonly number[]): string[] =>
    places.map((at) => createHash('sha256').update(keys[at].text).digest('hex').slice(0, 32));
  const staying = newest.filter((at) => !keys[at].deletes);
  await client.query(
    `
    WITH old AS (DELETE FROM argus_private.stream_keys WHERE stream = $1 AND hash = ANY ($2) RETURNING seq)
    DELETE FROM argus_streams.${identifier(name)} WHERE seq = ANY (ARRAY(TABLE old))`,
    [id, hashes(newest)],
  );
  const seqs = staying.map((at) => lastSeq + at + 1);
  await queries(client)
    .insertInto('argus_private.stream_keys')
    .columns(['stream', 'hash', 'seq'])
    .expression(sql`SELECT ${id}, * FROM unnest(${hashes(staying)}::uuid[], ${seqs}::bigint[])`)
    .execute();
  return staying;
}

/** Cuts rows into those of single statements. A window can repeat one long input in many rows of output. */
function inserts(places: readonly number[], slots: readonly Values[]): (readonly number[])[] {
  const bytesAt = (at: number): number => {
    let bytes = 0;
    for (const values of slots) {
      const value = values[at];
      if (value !== null && typeof value === 'object') bytes += textLength(value);
      else if (typeof value === 'string') bytes += value.length;
    }
    return bytes;
  };
  return cutBySize(places, (at) => Math.max(BATCH_BYTES / ROWS_PER_INSERT, bytesAt(at)), BATCH_BYTES);
}

/**
 * Returns how many values of `seq` it used.
 * A row that is replaced within the batch uses one too, so they do not depend on where batches are cut.
 */
export async function writeOutput(
  client: Client,
  stream: Stream,
  plan: StreamPlan,
  batch: InputRows,
  harvests: readonly Harvest[],
): Promise<number> {
  const { count, slots, keys } = gather(plan, batch, harvests);
  const places = keys && count > 0 ? await replace(client, stream, keys) : upTo(count);
  for (const some of inserts(places, slots)) {
    await insert(
      client,
      stream,
      plan.output,
      some.map((at) => stream.lastSeq + at + 1),
      some.length === count ? slots : slots.map((values) => some.map((at) => values[at])),
    );
  }
  return count;
}
