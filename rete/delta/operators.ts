import type { AggregateNode, CrossingNode, MatchNode, Memory, Node, SourceNode } from '../network/node.js';
import { crossingSql, horizonSql } from './crossing.js';
import { expandSql } from './expand.js';
import { expirySql } from './expiry.js';
import { gateSql } from './gate.js';
import { limitSql } from './limit.js';
import { lookupSql } from './lookup.js';
import type { Reader } from './reader.js';
import { selectSql } from './select.js';
import { clockSql } from './source.js';
import { unionSql } from './union.js';
import { windowSql } from './window.js';

/** The query for a node's changes, or in a build for its rows. The result may hold rows that cancel. */
export function operatorSql(reader: Reader, node: Exclude<Node, SourceNode | AggregateNode | MatchNode>): string {
  switch (node.op) {
    case 'clock':
      return clockSql(reader, node);
    case 'select':
      return selectSql(reader, node);
    case 'expand':
      return expandSql(reader, node);
    case 'union':
      return unionSql(reader, node);
    case 'window':
      return windowSql(reader, node);
    case 'limit':
      return limitSql(reader, node);
    case 'lookup':
      return lookupSql(reader, node);
    case 'crossing':
      return crossingSql(reader, node);
    case 'gate':
      return gateSql(reader, node);
    case 'expiry':
      return expirySql(reader, node);
  }
}

export function horizonOf(reader: Reader, memory: Memory): string | undefined {
  const owner = memory.expires
    ? reader.network.nodes.find((node): node is CrossingNode => node.op === 'crossing' && node.memory.id === memory.id)
    : undefined;
  return owner && horizonSql(reader, owner);
}
