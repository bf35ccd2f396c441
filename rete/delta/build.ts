// The statements that make and fill a network's tables as of one step, and the queries for its nodes' rows then.
import type { Network } from '../network/network.js';
import type { MatchNode, Node, SourceNode } from '../network/node.js';
import { aggregateRows, createAggregate, fillAggregate, indexAggregate } from './aggregate.js';
import { consolidate, named, spell, storedType, unpack } from './columns.js';
import { createExpiry, indexExpiry, storeChanges } from './expiry.js';
import { createMemory, indexMemory, insertRows, memoryRows } from './memory.js';
import { horizonOf, operatorSql } from './operators.js';
import type { Reader } from './reader.js';
import { tableAsOf } from './source.js';

export interface BuildOptions {
  readonly clock: string;
  /** The table of a state, or of a match, which has one for as long as the build takes. */
  table(id: string): string;
  later(source: SourceNode): string | undefined;
}

export interface Fill {
  readonly create: string;
  /** An INSERT ... SELECT, to which a LIMIT can be added. */
  readonly insert: string;
  readonly index: string;
}

/** The engine fills a match's table with the packed rows that its filters select from `input`. */
export interface MatchFill {
  readonly create: string;
  readonly match: MatchNode;
  readonly input: string;
}

export interface Build {
  /** In order. */
  readonly fills: readonly (Fill | MatchFill)[];
  /** A query that holds once they are done. */
  rows(node: string): string;
}

export function planBuild(network: Network, options: BuildOptions): Build {
  const filled = new Map<string, string>();
  const mayCancel = network.sources.some((source) => options.later(source));
  const rowsOf = (node: Exclude<Node, SourceNode>): string => {
    if (node.op === 'aggregate') return aggregateRows(reader, node);
    const values = named(node.columns.map((type, i) => unpack(`_t.c${i}`, type)));
    const rows =
      node.op === 'match'
        ? `SELECT ${values.join(', ')}, _t.w FROM ${options.table(node.id)} AS _t`
        : operatorSql(reader, node);
    // As in a step, whoever searches a node may count on its rows not cancelling one another.
    return mayCancel && network.memoriesOn(node.id).length > 0 ? consolidate(rows, node.columns) : rows;
  };
  const reader: Reader = {
    ...options,
    network,
    building: true,
    stamp: '0',
    clock: { old: options.clock, new: options.clock },
    rows(id) {
      const node = network.node(id);
      return node.op === 'source' ? tableAsOf(node, options.later(node)) : (filled.get(id) ?? rowsOf(node));
    },
  };

  const fillOwn = (node: Node): (Fill | MatchFill)[] => {
    if (node.op === 'match') {
      const columns = [...node.columns.map((type, i) => `c${i} ${storedType(type)}`), 'w integer'];
      const create = `CREATE UNLOGGED TABLE ${options.table(node.id)} (${columns.join(', ')})`;
      const live = node.until ? ` WHERE ${spell(node.until)} > ${options.clock}` : '';
      return [{ create, match: node, input: `SELECT * FROM (${reader.rows(node.inputs[0])}) AS _0${live}` }];
    }
    if (node.op === 'expiry') {
      const table = options.table(node.id);
      return [{ create: createExpiry(table, node), insert: storeChanges(reader, node), index: indexExpiry(table) }];
    }
    if (node.op !== 'aggregate') return [];
    const index = indexAggregate(options.table(node.id));
    return [{ create: createAggregate(reader, node), insert: fillAggregate(reader, node), index }];
  };
  const fillMemories = (node: Node): Fill[] =>
    network.memoriesOn(node.id).map((memory) => {
      const table = options.table(memory.id);
      const rows = reader.rows(node.id);
      if (memory.where.length === 0 && !memory.expires && !filled.has(node.id))
        filled.set(node.id, memoryRows(reader, memory, 'new', []));
      return {
        create: createMemory(table, node),
        insert: insertRows(reader, memory, rows, horizonOf(reader, memory)),
        index: indexMemory(table),
      };
    });
  const fills = network.nodes.flatMap((node) => [...fillOwn(node), ...fillMemories(node)]);
  return { fills, rows: (id) => reader.rows(id) };
}
