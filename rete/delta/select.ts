// Delta: the sum, over each input i, of its changes joined to the new rows of the inputs before it and the old rows of
// those after it. State: a memory for each way in which an input is searched.
//
// Each search is a lateral subquery behind OFFSET 0. That fixes the plan, whatever the statistics say about a delta.
import { required } from '../../common/collections.js';
import { columnsOf, type Expr } from '../expr/expr.js';
import { print } from '../expr/print.js';
import { guarded } from '../expr/safety.js';
import { inputOf, type Probe, reference, type SelectNode } from '../network/node.js';
import { columnSql, named, rowSql, unionAll, whereSql } from './columns.js';
import { probeRows } from './memory.js';
import type { Age, Reader } from './reader.js';
import { logRows, tableRows } from './source.js';

function filterSql({ outputs, where }: SelectNode, rows: string): string {
  return `SELECT ${rowSql(outputs, '_0.w')} FROM (${rows}) AS _0 WHERE ${whereSql(where)}`;
}

/** The rows joined so far, as one subquery `_p` in which each column is named after its id. */
class Chain {
  readonly #joined: number[];
  #sql: string;

  constructor(
    readonly reader: Reader,
    readonly node: SelectNode,
    start: number,
  ) {
    this.#joined = [start];
    this.#sql = `SELECT ${this.#list(start, '_0')} FROM (${reader.rows(node.inputs[start])}) AS _0`;
  }

  #ids(input: number): number[] {
    return this.reader.network
      .node(this.node.inputs[input])
      .columns.map((_, position) => reference(input, position).id);
  }

  #list(input: number, alias: string, before: readonly string[] = [], weight = `${alias}.w`): string {
    return [
      ...before,
      ...this.#ids(input).map((id, position) => `${alias}.c${position} AS c${id}`),
      `${weight} AS w`,
    ].join(', ');
  }

  /** What must be added to a table's present rows to get the rows of this age. */
  #corrections(filter: SelectNode, age: Age): string[] {
    const source = this.reader.network.node(filter.inputs[0]);
    const later = source.op === 'source' ? this.reader.later(source) : undefined;
    const undone = `SELECT ${[...named(filter.columns.map((_, i) => `_0.c${i}`)), '-_0.w AS w'].join(', ')}
      FROM (${this.reader.rows(filter.id)}) AS _0`;
    return [
      ...(later && source.op === 'source' ? [filterSql(filter, logRows(source, later, '-'))] : []),
      ...(age === 'old' ? [undone] : []),
    ];
  }

  join(probe: Probe, age: Age): void {
    const { input } = probe;
    const alias = `_${input}`;
    const column = (id: number): string => (inputOf(id) === input ? columnSql(id) : `_p.c${id}`);
    const isReady = (condition: Expr, inputs: readonly number[]): boolean =>
      columnsOf(condition).every((id) => inputs.includes(inputOf(id)));
    const due = guarded(
      this.node.where.filter(
        (each) =>
          isReady(each, [...this.#joined, input]) && (this.#joined.length === 1 || !isReady(each, this.#joined)),
      ),
    );
    const list = this.#list(
      input,
      alias,
      this.#joined.flatMap((each) => this.#ids(each)).map((id) => `_p.c${id}`),
      `_p.w * ${alias}.w`,
    );
    const search = (rows: string, from: string): string =>
      `SELECT ${list} FROM ${from}, LATERAL (
        SELECT * FROM (${rows}) AS ${alias} WHERE ${print(due, { column })} OFFSET 0) AS ${alias}`;
    this.#joined.push(input);

    const filter = this.reader.network.node(this.node.inputs[input]);
    const source = filter.op === 'select' && !probe.memory ? this.reader.network.node(filter.inputs[0]) : undefined;
    if (filter.op !== 'select' || source?.op !== 'source') {
      this.#sql = search(probeRows(this.reader, this.node, probe, age, column), `(${this.#sql}) AS _p`);
      return;
    }
    // The log has no index, so its rows are hashed. A FULL JOIN is the one kind that cannot become a nested loop.
    const corrections = this.#corrections(filter, age);
    const hashes = [probe.hash, required(probe.ownHash, 'the hash')].map((hash) => print(hash, { column }));
    const corrected = `SELECT * FROM (
      SELECT ${list} FROM _p FULL JOIN (${unionAll(corrections)}) AS ${alias} ON ${hashes.join(' = ')} OFFSET 0) AS _p
      WHERE _p.w IS NOT NULL AND CASE WHEN _p.w IS NOT NULL THEN ${print(due, { column: (id) => `_p.c${id}` })} END`;
    const parts = [search(filterSql(filter, tableRows(source)), '_p'), ...(corrections.length > 0 ? [corrected] : [])];
    this.#sql = `WITH _p AS (${this.#sql}) ${unionAll(parts)}`;
  }

  finish(): string {
    const outputs = named(this.node.outputs.map((output) => print(output, { column: (id) => `_p.c${id}` })));
    return `SELECT ${[...outputs, '_p.w'].join(', ')} FROM (${this.#sql}) AS _p`;
  }
}

/** Whether the step removes any row from a node. */
export function removesSql(reader: Reader, id: string): string {
  return `EXISTS (SELECT FROM (${reader.rows(id)}) AS _0 WHERE _0.w < 0)`;
}

export function selectSql(reader: Reader, node: SelectNode): string {
  if (node.inputs.length <= 1)
    return `${filterSql(node, node.inputs.length === 1 ? reader.rows(node.inputs[0]) : 'SELECT 1 AS w')} OFFSET 0`;
  return unionAll(
    (reader.building ? node.paths.slice(0, 1) : node.paths).map(({ start, probes, needsRemovals }) => {
      const chain = new Chain(reader, node, start);
      for (const probe of probes) chain.join(probe, reader.building || probe.input < start ? 'new' : 'old');
      return needsRemovals ? `${chain.finish()} WHERE ${removesSql(reader, node.inputs[start])}` : chain.finish();
    }),
  );
}
