// Delta: the rows of the change log that belong to the step. State: none.
import { identifier } from '../../common/text.js';
import { print } from '../expr/print.js';
import type { ClockNode, SourceNode } from '../network/node.js';
import { collated, named, unionAll } from './columns.js';
import type { Age, Reader } from './reader.js';

export function logTable(source: number): string {
  return `argus_private.log_${source}`;
}

function typed({ columns }: SourceNode, values: readonly string[]): string[] {
  return named(values.map((value, i) => collated(`CAST(${value} AS ${columns[i].name})`, columns[i])));
}

/** The select list for a row `_l` of the log. */
export function logValues(node: SourceNode): string[] {
  return typed(
    node,
    node.fields.map(({ slot }) => (slot > 0 ? `_l.c${slot}` : 'NULL')),
  );
}

export function logRows(node: SourceNode, condition: string, sign = ''): string {
  return `SELECT ${[...logValues(node), `${sign}_l.w AS w`].join(', ')} FROM ${logTable(node.source)} AS _l
    WHERE ${condition}`;
}

export function tableRows(node: SourceNode): string {
  const values = typed(
    node,
    node.fields.map(({ name }) => `_t.${identifier(name)}`),
  );
  return `SELECT ${[...values, '1 AS w'].join(', ')} FROM ${node.table} AS _t`;
}

/** The table as it was at the step: what it holds now, less the changes that come later. */
export function tableAsOf(node: SourceNode, later: string | undefined): string {
  return later ? unionAll([tableRows(node), logRows(node, later, '-')]) : tableRows(node);
}

export function clockRow(reader: Reader, { outputs }: ClockNode, age: Age, weight = 1): string {
  const values = outputs.map((output) =>
    print(output, { column: String, clock: reader.clock[age === 'old' ? 'old' : 'new'] }),
  );
  return `SELECT ${[...named(values), `${weight} AS w`].join(', ')}`;
}

export function clockSql(reader: Reader, node: ClockNode): string {
  return reader.building
    ? clockRow(reader, node, 'new')
    : unionAll([clockRow(reader, node, 'old', -1), clockRow(reader, node, 'new')]);
}
