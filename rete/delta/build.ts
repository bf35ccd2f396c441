// The statements that make and fill a network's tables as of one step, and the query for its profiles' matches then.
import { groupBy } from '../collections.js';
import type { Network } from '../network/network.js';
import type { Node, SourceNode } from '../network/node.js';
import { aggregateRows, createAggregate, fillAggregate, indexAggregate } from './aggregate.js';
import { consolidate, unionAll } from './columns.js';
import { createMemory, indexMemory, insertRows, memoryRows } from './memory.js';
import { horizonOf, operatorSql } from './operators.js';
import { type Audience, indexedSql, scanSql } from './production.js';
import type { Reader } from './reader.js';
import { tableAsOf } from './source.js';

export interface BuildOptions extends Omit<Audience, 'productions'> {
  table(state: string): string;
  later(source: SourceNode): string | undefined;
}

export interface Fill {
  readonly create: string;
  /** An INSERT ... SELECT, to which a LIMIT can be added. */
  readonly insert: string;
  readonly index: string;
}

export function planBuild(network: Network, options: BuildOptions): { fills: Fill[]; matches: string } {
  const filled = new Map<string, string>();
  const mayCancel = network.sources.some((source) => options.later(source));
  const reader: Reader = {
    ...options,
    network,
    building: true,
    stamp: '0',
    clock: { old: options.clock, new: options.clock },
    rows(id) {
      const node = network.node(id);
      if (node.op === 'source') return tableAsOf(node, options.later(node));
      if (node.op === 'aggregate') return filled.get(id) ?? aggregateRows(reader, node);
      // As in a step, whoever searches a node may count on its rows not cancelling one another.
      return (
        filled.get(id) ??
        (mayCancel && network.memoriesOn(id).length > 0
          ? consolidate(operatorSql(reader, node), node.columns)
          : operatorSql(reader, node))
      );
    },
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
  const fills = network.nodes.flatMap((node) => [
    ...(node.op === 'aggregate'
      ? [
          {
            create: createAggregate(reader, node),
            insert: fillAggregate(reader, node),
            index: indexAggregate(options.table(node.id)),
          },
        ]
      : []),
    ...fillMemories(node),
  ]);

  const matches = [...groupBy(network.productions, ({ root }) => root)].flatMap(([root, productions]) => {
    const audience = { ...options, productions };
    return [...indexedSql(reader.rows(root), audience, true), ...scanSql(reader.rows(root), audience)];
  });
  return { fills, matches: unionAll(matches) };
}
