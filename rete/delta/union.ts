// Delta: the changes of all the inputs. State: none.
import type { UnionNode } from '../network/node.js';
import { rowSql, unionAll } from './columns.js';
import type { Reader } from './reader.js';

export function unionSql(reader: Reader, { inputs, branches }: UnionNode): string {
  const changing = [...inputs.keys()].filter((i) => reader.building || !reader.network.node(inputs[i]).still);
  return unionAll(changing.map((i) => `SELECT ${rowSql(branches[i], '_0.w')} FROM (${reader.rows(inputs[i])}) AS _0`));
}
