// Turns a stream's query into a plan. It only reads.
import { sql } from 'kysely';
import { identifier } from '../../../../common/text.js';
import { type Aggregate, BadCall } from '../../../../mining/core/aggregate.js';
import { findLeading, type Leading } from '../../../../mining/language/leading.js';
import { type Item, parseQuery, type Query } from '../../../../mining/language/query.js';
import { findKeyword, type Splice, Statement } from '../../../../mining/language/statement.js';
import type { WindowCall } from '../../../../mining/language/window-call.js';
import type { Client } from '../../../database/database.js';
import { anyOf, queries } from '../../../database/queries.js';
import { type Analysis, Owner } from '../core/owner.js';
import type { CallGroup, Output, StreamPlan } from '../core/plan.js';
import type { Stream } from '../core/stream.js';
import { type Callee, Callees, Waiting } from './callees.js';
import { Draft } from './draft.js';
import { lowerCall, type Lowered } from './lower-call.js';
import { Probe } from './probe.js';

type Columns = { readonly name: string; readonly sql: string }[];

const BATCH_ROWS = 100_000;
/** Where each result is a whole window, a batch holds about this many of their rows. */
const BATCH_CELLS = 1_000_000;
/** What it costs to run a routine of an aggregate in SQL. */
const CELLS_PER_ROUTINE = 20;

async function at<T>({ statement }: Query, call: WindowCall, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Waiting || !(error instanceof BadCall)) throw error;
    return statement.fail(error.message, call);
  }
}

/** An alias names a table's only column. Of several, it goes before a name that the output already has. */
function nameIn(
  { columns }: Exclude<Lowered, string>,
  name: string,
  alias: string | undefined,
  taken: readonly string[],
): string {
  if (alias === undefined) return name;
  return columns.length === 1 ? alias : name !== alias && taken.includes(name) ? `${alias}_${name}` : name;
}

function batchRows(groups: readonly CallGroup[]): number {
  const perRow = groups
    .flatMap(({ steps }) => steps)
    .map(({ aggregate, sql, window: { unit, size, slide } }) => {
      const isFedAfresh = size !== null && (sql ? sql.routines.expire === undefined : aggregate === 'pg_catalog.rows');
      return (
        (sql ? CELLS_PER_ROUTINE : 1) *
        (!isFedAfresh ? 1 : unit === 'time' && slide === null ? 1000 : Math.max(1, size / (slide ?? 1)))
      );
    });
  return Math.ceil(Math.min(BATCH_ROWS, BATCH_CELLS / Math.max(1, ...perRow)));
}

async function planOutput(
  owner: Owner,
  { slots }: Draft,
  columns: Columns,
  key: Output['key'],
): Promise<[Output, Analysis]> {
  const twice = columns.find(
    ({ name }, i) => name === 'seq' || columns.findIndex((other) => other.name === name) !== i,
  );
  if (twice)
    throw new BadCall(`its output would have two columns named "${twice.name}"; give one another name with AS`);
  const row = `SELECT ${slots.map(({ type }, i) => `CAST(NULL AS ${type}) AS _${i}`).join(', ')}`;
  const analysis = await owner.analyze(
    `SELECT ${columns.map(({ sql }, i) => `(${sql}) AS _c${i}`).join(', ')} FROM (${row}) AS _r`,
  );
  const [slotTypes, types] = [
    await owner.typesOf(row, slots.length),
    await owner.typesOf(analysis.definition, columns.length),
  ];
  const printed = new Statement(analysis.definition);
  const plain = columns.map(({ sql }) => Number(/^\(*_r\._(\d+)\)*$/.exec(sql)?.[1]));
  return [
    {
      columns: columns.map(({ name }, i) => ({ name, type: types[i].stored })),
      slots: slots.map((slot, i) => ({ ...slot, type: slotTypes[i].name })),
      select: printed.print(printed.tokens.slice(1, findKeyword(printed.tokens, 'from'))),
      plain: plain.some(Number.isNaN) ? null : plain,
      key,
      // Reading a value of a user's type can run that user's code.
      asOwner: analysis.opaque !== null || slotTypes.some(({ name, stored }) => name !== stored),
    },
    analysis,
  ];
}

/**
 * Triggers cannot read a virtual column, so those that the query names are computed from the logged row.
 * PostgreSQL allows only built-in functions there.
 */
async function withVirtualColumns(client: Client, leading: Leading): Promise<Leading> {
  const [before, after] = leading.around;
  const column = sql`format('CAST(%s AS %s) AS %I',
    pg_get_expr(adbin, adrelid), format_type(atttypid, atttypmod), attname)`;
  const { computed } = await queries(client)
    .selectFrom('pg_attribute')
    .innerJoin('pg_attrdef', (join) => join.onRef('adrelid', '=', 'attrelid').onRef('adnum', '=', 'attnum'))
    .select(sql<string | null>`string_agg(${column}, ', ')`.as('computed'))
    .where('attrelid', '=', sql<number>`${leading.table}::regclass`)
    .where('attgenerated', '=', 'v')
    .where(sql<boolean>`strpos(${before + after}, quote_ident(attname)) > 0`)
    .executeTakeFirstOrThrow();
  return computed === null
    ? leading
    : { ...leading, around: [`${before}(SELECT *, ${computed} FROM `, ` AS _stored)${after}`] };
}

async function aggregatesAmong(client: Client, names: readonly string[]): Promise<string[]> {
  const aggregates = await queries(client)
    .selectFrom('pg_proc')
    .select('proname')
    .where('proname', '=', anyOf(names))
    .groupBy('proname')
    .having(sql<boolean>`bool_and(prokind = 'a')`)
    .execute();
  return aggregates.map(({ proname }) => proname);
}

/** With what the plan rests on, as `stream_mark` takes it. */
export async function planStream(
  client: Client,
  stream: Stream,
  known: readonly Aggregate[],
): Promise<{ plan: StreamPlan; uses: string[] }> {
  const [owner, finder, query] = [
    new Owner(client, stream),
    new Callees(client, stream, known),
    parseQuery(stream.query),
  ];
  const { statement, items, verticals, plainCalls } = query;
  const callees = new Map<WindowCall, Callee>();
  for (const call of items.flatMap(({ calls }) => calls))
    callees.set(call, await at(query, call, () => finder.find(call)));
  const needOver = [
    ...known.map(({ name }) => name),
    ...(await aggregatesAmong(
      client,
      plainCalls.map(({ name }) => name),
    )),
  ];
  const bare = plainCalls.find(({ name }) => needOver.includes(name));
  if (bare) statement.fail(`${bare.name} needs a window in a stream; add OVER () for everything so far`, bare);

  const positions = verticals.map(({ alias, columns }) => `${identifier(alias)}.${identifier(columns[2])}`);
  const probe = await Probe.of(owner, query, [
    ...[...callees].flatMap(([{ over, filter }, callee]) => [
      ...[...callee.arguments, ...over.partition, ...over.order].map(({ expression }) => expression),
      ...(filter === null ? [] : [filter]),
    ]),
    ...items.flatMap(({ carried }) => carried.map(({ text }) => text)),
    ...positions,
  ]);
  const leading = await withVirtualColumns(client, findLeading(probe.analysis.definition));
  const [grouping] = await aggregatesAmong(client, leading.calls);
  if (grouping)
    throw new BadCall(
      `${grouping} needs a window, and cannot be used around the leading table; ` +
        `put it in the stream's own select list, with OVER`,
    );

  const draft = new Draft(stream.id, probe);
  const tables: Exclude<Lowered, string>[] = [];
  const taken = [
    'seq',
    ...probe
      .layout()
      .map((entry) => (typeof entry === 'number' ? (items[entry].alias ?? items[entry].name) : entry.name)),
  ];
  async function lowerItem({ tokens, calls, carried, alias, name }: Item): Promise<Columns> {
    const splices: Splice[] = carried.map((splice) => ({ ...splice, text: draft.carry(probe.valueOf(splice.text)) }));
    const isWhole = calls[0].start === tokens[0].start && calls[0].end === tokens[tokens.length - 1].end;
    const first = callees.get(calls[0]);
    const label = alias ?? (isWhole && first?.model && first.aggregate?.classifies ? 'predicted' : name);
    for (const call of calls) {
      const lowered = await at(query, call, () =>
        lowerCall(owner, known, draft, call, callees.get(call) as Callee, label),
      );
      if (typeof lowered === 'string') splices.push({ start: call.start, end: call.end, text: `(${lowered})` });
      else if (isWhole && tables.push(lowered) === 1)
        return lowered.columns.map((column) => ({ ...column, name: nameIn(lowered, column.name, alias, taken) }));
      else
        statement.fail(
          `${call.name} returns a table, so it must be a whole item of the select list, and the only such one`,
          call,
        );
    }
    return [{ name: label, sql: statement.print(tokens, splices) }];
  }
  const columns: Columns = [];
  for (const entry of probe.layout()) {
    if (typeof entry === 'number') columns.push(...(await lowerItem(items[entry])));
    // The star of a stream that reads another's output takes in that one's seq.
    else if (entry.name !== 'seq' || !items.some(({ tokens }) => tokens.at(-1)?.word === '*'))
      columns.push({ name: entry.name, sql: draft.carry(entry.value) });
  }
  const order = [...callees.keys()].find(({ over }) => over.order.length > 0)?.over.order ?? [];
  const unit = draft.settleSlides();
  if (unit === 'time')
    columns.unshift({
      name: 'slide_end',
      sql: draft.slot({ from: 'end' }, endType(probe.valueOf(order[0].expression).type.stored)),
    });
  if (unit) columns.unshift({ name: 'slide', sql: draft.slot({ from: 'slide' }, 'bigint') });

  const [output, last] = await planOutput(owner, draft, columns, tables.at(0)?.key ?? null);
  const { inputs, carried, groups } = draft;
  return {
    plan: {
      version: stream.version,
      leading,
      asOwner: probe.analysis.opaque !== null,
      inputs,
      carried,
      groups,
      output,
      batchRows: batchRows(groups),
      tieBreak: leading.fansOut
        ? [...positions.map((position) => probe.valueOf(position).sql), 'concat(_q.*) COLLATE "C"']
        : [],
      backfillOrder: order.map(({ expression, direction }) => `${probe.valueOf(expression).sql} ${direction}`),
    },
    uses: [
      ...new Set([probe.analysis, last].flatMap(({ relations, functions }) => [...relations, ...functions])),
      ...[...finder.names].map((name) => `:${name}`),
    ],
  };
}

/** A slide need not end on a whole day or number. */
function endType(clock: string): string {
  return clock === 'date' ? 'timestamp' : clock.startsWith('timestamp') ? clock : 'numeric';
}
