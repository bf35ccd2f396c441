// Delta: the input's changes, each expanded with its own weight. State: none.
import { type ExpandNode, OWN } from '../network/node.js';
import { rowSql, spell, whereSql } from './columns.js';
import type { Reader } from './reader.js';

export function expandSql(reader: Reader, { inputs, from, width, outer, outputs }: ExpandNode): string {
  const names = Array.from({ length: width }, (_, i) => `c${i}`).join(', ');
  return `SELECT ${rowSql(outputs, '_0.w')} FROM (${reader.rows(inputs[0])}) AS _0
    ${outer ? 'LEFT' : ''} JOIN LATERAL ${spell(from)} AS _${OWN} (${names}) ON ${whereSql(outer ?? [])}`;
}
