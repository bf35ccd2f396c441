// The statements that make and fill a network's tables as of one step, and the queries for its nodes' rows then.
import type { Network } from '../network/network.js';
import type { AggregateNode, MatchNode, Memory, Node } from '../network/node.js';
import { aggregateStep, createAggregate, fillAggregate, indexAggregate } from './aggregate.js';
import { type BuildOptions, BuildReader, matchRows, partitionsOf } from './build-reader.js';
import { consolidate, pack, spell, storedType } from './columns.js';
import { createExpiry, indexExpiry, storeChanges } from './expiry.js';
import { createMemory, indexMemory, insertRows } from './memory.js';
import { horizonOf } from './operators.js';
import type { Driver, Slice } from './slices.js';

/** A statement that can be run once, or else once for each slice of each of its drivers. */
export interface Scan {
  readonly drivers: readonly Driver[];
  readonly readsSources: boolean;
  sql(slice?: Slice): string;
}

export interface Fill {
  readonly create: string;
  readonly scan: Omit<Scan, 'sql'>;
  /** An INSERT of at most some rows. */
  readonly insert: (slice: Slice | undefined, most: number) => string;
  readonly index: string;
  /** To be used for slices instead. It needs the index, and gives the number of rows that it added. */
  readonly merge?: (slice: Slice) => string;
}

/** The engine fills a match's table with the packed rows that its filters select from the scan. */
export interface MatchFill {
  readonly create: string;
  readonly scan: Scan;
  readonly match: MatchNode;
  /** Adds the rows of a table like it, less those that cancel. */
  readonly addNetted: (from: string) => string;
}

export interface Build {
  /** In order. */
  readonly fills: readonly (Fill | MatchFill)[];
  /** A query that holds once they are done. */
  rows(node: string): Scan;
}

function scanOf(reader: BuildReader, input: string, sql: (reader: BuildReader) => string): Scan {
  return {
    drivers: reader.drivers(input),
    readsSources: reader.readsSources(input),
    sql: (slice) => sql(reader.of(slice)),
  };
}

/** For a scan that is an INSERT ... SELECT. */
function inserting(scan: Scan): Pick<Fill, 'scan' | 'insert'> {
  return { scan, insert: (slice, most) => `${scan.sql(slice)} LIMIT ${most}` };
}

function matchFill(reader: BuildReader, match: MatchNode): MatchFill {
  const [table, [input]] = [reader.table(match.id), match.inputs];
  const columns = [...match.columns.map((type, i) => `c${i} ${storedType(type)}`), 'w integer'];
  const packed = [...match.columns.map((type, i) => pack(`_0.c${i}`, type)), '_0.w'];
  const live = match.until ? ` WHERE ${spell(match.until)} > ${reader.clock.new}` : '';
  return {
    create: `CREATE UNLOGGED TABLE ${table} (${columns.join(', ')})`,
    scan: scanOf(reader, input, (sliced) => `SELECT * FROM (${sliced.rows(input)}) AS _0${live}`),
    match,
    addNetted: (from) => `INSERT INTO ${table} SELECT ${packed.join(', ')}
      FROM (${consolidate(matchRows(match, from), match.columns)}) AS _0`,
  };
}

/** Slices are taken in as steps are. But an aggregate that reads its whole group again is given whole groups. */
function aggregateFill(reader: BuildReader, node: AggregateNode): Fill {
  const table = { create: createAggregate(reader, node), index: indexAggregate(reader.table(node.id)) };
  const memory = partitionsOf(node);
  if (memory) {
    const sql = (slice?: Slice): string => fillAggregate(reader.of(slice).through(memory), node);
    return { ...table, ...inserting({ drivers: [reader.alongIndex(node, memory)], readsSources: false, sql }) };
  }
  const merge = (slice: Slice): string => {
    const { writes } = aggregateStep(reader.of(slice).asStep, node);
    return `${writes} SELECT count(*)::float8 FROM _g WHERE _g.tid IS NULL`;
  };
  return { ...table, ...inserting(scanOf(reader, node.inputs[0], (sliced) => fillAggregate(sliced, node))), merge };
}

function ownFills(reader: BuildReader, node: Node): (Fill | MatchFill)[] {
  if (node.op === 'match') return [matchFill(reader, node)];
  if (node.op === 'aggregate') return [aggregateFill(reader, node)];
  if (node.op !== 'expiry') return [];
  const [table, scan] = [reader.table(node.id), scanOf(reader, node.inputs[0], (each) => storeChanges(each, node))];
  return [{ create: createExpiry(table, node), ...inserting(scan), index: indexExpiry(table) }];
}

/**
 * A memory that will be cut along its index takes each slice in the order of its hash. A range of the index then lies
 * in a few runs of blocks, and not all over the table. Each partition's rows keep their order.
 */
function memoryFill(reader: BuildReader, node: Node, memory: Memory): Fill {
  const table = reader.table(memory.id);
  const into = (rows: string): string => insertRows(reader, memory, rows, horizonOf(reader, memory));
  const { scan, insert } = inserting(scanOf(reader, node.id, (sliced) => into(sliced.rows(node.id))));
  const isSorted = reader.network.nodes.some((each) => partitionsOf(each)?.id === memory.id);
  const sorted = (slice: Slice, most: number): string =>
    into(`SELECT * FROM (SELECT * FROM (${reader.of(slice).rows(node.id)}) AS _0 WHERE _0.w > 0 LIMIT ${most}) AS _0
      ORDER BY ${spell(memory.hash)}, row_number() OVER ()`);
  return {
    create: createMemory(table, node),
    scan,
    insert: (slice, most) => (slice && isSorted ? sorted(slice, most) : insert(slice, most)),
    index: indexMemory(table),
  };
}

/** Once one memory holds all the node's rows, the later ones are filled from that. */
function memoryFills(reader: BuildReader, node: Node): Fill[] {
  const memories = reader.network.memoriesOn(node.id);
  const copy = memories.findIndex((memory) => memory === reader.copyOf(node.id));
  return memories.map((memory, at) =>
    memoryFill(at <= copy ? new BuildReader(reader.network, reader.options, node.id) : reader, node, memory),
  );
}

export function planBuild(network: Network, options: BuildOptions): Build {
  const reader = new BuildReader(network, options);
  return {
    fills: network.nodes.flatMap((node) => [...ownFills(reader, node), ...memoryFills(reader, node)]),
    rows: (id) => scanOf(reader, id, (sliced) => sliced.rows(id)),
  };
}
