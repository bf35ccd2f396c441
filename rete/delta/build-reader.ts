// The rows of a network's nodes as of one step, whole or for one slice, once the tables below them are filled.
import { uniqueBy } from '../../common/collections.js';
import type { Network } from '../network/network.js';
import type { MatchNode, Memory, Node, SourceNode } from '../network/node.js';
import { aggregateRows } from './aggregate.js';
import { consolidate, named, unpack } from './columns.js';
import { memoryRows } from './memory.js';
import { operatorSql } from './operators.js';
import type { Reader } from './reader.js';
import { blocksSql, cutOfSource, type Driver, memorySlice, type Slice, sliceAsOf } from './slices.js';
import { tableAsOf } from './source.js';

export interface BuildOptions {
  readonly clock: string;
  /** The table of a state, or of a match, which has one for as long as the build takes. */
  table(id: string): string;
  /** It is asked again for each query, so each may have a snapshot of its own. */
  later(source: SourceNode): string | undefined;
}

export function matchRows({ columns }: MatchNode, table: string): string {
  return `SELECT ${named(columns.map((type, i) => unpack(`_t.c${i}`, type))).join(', ')}, _t.w FROM ${table} AS _t`;
}

/** The inputs that a node goes through row by row. It searches the others. */
function drivingInputs(node: Node): readonly string[] {
  if (node.op === 'select' && node.inputs.length > 1) return [node.inputs[node.paths[0].start]];
  if (node.op === 'select' || node.op === 'union') return node.inputs;
  return node.op === 'expand' || node.op === 'lookup' || node.op === 'crossing' ? [node.inputs[0]] : [];
}

/** The memory that a node is computed from a partition at a time, if it is. */
export function partitionsOf(node: Node): Memory | undefined {
  if (node.op === 'aggregate') return node.results.find((result) => result.kind === 'other')?.memory;
  if (node.op === 'limit') return node.partition.length > 0 ? node.memory : undefined;
  return node.op === 'window' || node.op === 'gate' ? node.memory : undefined;
}

/** Whether its rows for a part of a partition can be had without reading all of that. */
function splitsPartitions(node: Node): boolean {
  return node.op === 'limit' || (node.op === 'window' && 'span' in node.reach);
}

export class BuildReader implements Reader {
  readonly building = true;
  readonly stamp = '0';
  readonly clock: Reader['clock'];

  /** `unfilled` is a node whose memories cannot be read yet. */
  constructor(
    readonly network: Network,
    readonly options: BuildOptions,
    readonly unfilled?: string,
    readonly slice?: Slice,
  ) {
    this.clock = { old: options.clock, new: options.clock };
  }

  table(state: string): string {
    return this.options.table(state);
  }

  later(source: SourceNode): string | undefined {
    return this.options.later(source);
  }

  of(slice: Slice | undefined): BuildReader {
    return new BuildReader(this.network, this.options, this.unfilled, slice);
  }

  /** Gives its rows as changes to what is stored already. */
  get asStep(): Reader {
    const { network, stamp, clock, options } = this;
    return { ...options, network, stamp, clock, building: false, rows: (id) => this.rows(id) };
  }

  /** Takes a memory's rows in the slice for the rows of its node. */
  through(memory: Memory): Reader {
    return { ...this.asStep, building: true, rows: () => memorySlice(this, memory) };
  }

  /** The first memory that holds all of a node's rows. */
  copyOf(id: string): Memory | undefined {
    if (id === this.unfilled || this.network.node(id).op === 'source') return undefined;
    return this.network.memoriesOn(id).find(({ where, expires }) => where.length === 0 && !expires);
  }

  alongIndex(node: Node, memory: Memory): Driver {
    const cut = { by: 'index', table: this.table(memory.id), splitsPartitions: splitsPartitions(node) } as const;
    return { id: node.id, cut };
  }

  drivers(id: string): Driver[] {
    const [node, copy] = [this.network.node(id), this.copyOf(id)];
    if (node.op === 'source') return [{ id, cut: cutOfSource(node) }];
    if (copy || node.op === 'aggregate' || node.op === 'match')
      return [{ id, cut: { by: 'blocks', table: this.table(copy?.id ?? id) } }];
    const memory = partitionsOf(node);
    if (memory) return [this.alongIndex(node, memory)];
    const inputs = drivingInputs(node).flatMap((input) => this.drivers(input));
    return inputs.length > 0 ? uniqueBy(inputs, (driver) => driver.id) : [{ id }];
  }

  /** Whether a node's query reads any user's table. */
  readsSources(id: string): boolean {
    const node = this.network.node(id);
    if (node.op === 'source') return true;
    if (this.copyOf(id)) return false;
    if (node.op === 'select' && node.inputs.length > 1 && node.paths[0].probes.some(({ memory }) => !memory))
      return true;
    return drivingInputs(node).some((input) => this.readsSources(input));
  }

  /** An expiry keeps the rows that cancel, also from an earlier piece. */
  get #mayCancel(): boolean {
    const { sources, nodes } = this.network;
    return sources.some((source) => this.later(source)) || (!!this.slice && nodes.some(({ op }) => op === 'expiry'));
  }

  rows(id: string): string {
    const [node, copy, { slice }] = [this.network.node(id), this.copyOf(id), this];
    if (slice && !this.drivers(id).some((driver) => driver.id === slice.driver))
      return `SELECT * FROM (${this.of(undefined).rows(id)}) AS _0 WHERE false`;
    if (node.op === 'source')
      return slice ? sliceAsOf(node, this.later(node), slice) : tableAsOf(node, this.later(node));
    if (copy) return memoryRows(this, copy, 'new', [blocksSql('_m', slice)]);
    if (node.op === 'aggregate') return `${aggregateRows(this, node)} WHERE ${blocksSql('_g', slice)}`;
    const rows =
      node.op === 'match'
        ? `${matchRows(node, this.table(id))} WHERE ${blocksSql('_t', slice)}`
        : operatorSql(this, node);
    // As in a step, whoever searches a node may count on its rows not cancelling one another.
    return this.#mayCancel && this.network.memoriesOn(id).length > 0 ? consolidate(rows, node.columns) : rows;
  }
}
