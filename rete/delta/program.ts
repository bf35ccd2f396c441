// A network's whole step as one PL/pgSQL function: one round trip, cached plans, and no delta tables to vacuum or lock.
// A node's changes pass between statements as one array for each column. A statement runs only if an input changed.
import { groupBy, remember } from '../collections.js';
import type { Network } from '../network/network.js';
import type { Memory, Node, SourceNode } from '../network/node.js';
import type { Production } from '../network/production.js';
import { literal } from '../text.js';
import { aggregateStep } from './aggregate.js';
import { consolidate, named, pack, storedType, unpack } from './columns.js';
import { insertRows, markRemoved, memoryRows } from './memory.js';
import { horizonOf, operatorSql } from './operators.js';
import { type Audience, indexedSql, scanSql } from './production.js';
import type { Reader } from './reader.js';
import { logRows } from './source.js';

export interface ProgramOptions {
  readonly lane: number;
  readonly extents: Audience['extents'];
  table(state: string): string;
}

/** Past this many changes from one node in one step, its profiles are rebuilt instead. */
export const MAX_DELTA_ROWS = 2_000_000;

/** Loading a filed hash costs about a tenth of searching for one. */
const SEARCHES_PER_LOAD = 10;

export const PARAMETERS = `_after bigint, _upto bigint, _was timestamptz, _now timestamptz, _position bigint, _stamp bigint,
  _refresh boolean, _size integer, _first bigint, _last bigint`;

/** Which changes of a log to read. Under OR, the list stays a hashed subplan. */
function spanSql(span: string): string {
  return `_l.ctid >= ${span}.first_tid AND _l.ctid <= ${span}.last_tid AND (${span}.alone OR _l.change IN (SELECT unnest(${span}.changes)))`;
}

function refuseMany(count: string): string {
  return `IF ${count} > ${MAX_DELTA_ROWS} THEN RAISE SQLSTATE 'AR002' USING MESSAGE = 'too many changes for one step'; END IF;`;
}

class Program implements Reader {
  readonly building = false;
  readonly stamp = '_stamp';
  readonly clock = { old: '_was', new: '_now' };
  readonly variables: string[] = [];
  /** The statements of each node and each root's profiles, by node id. */
  readonly blocks: { readonly id: string; readonly text: string }[] = [];
  readonly cleanUps: string[] = [];
  readonly #names = new Map<string, string>();
  readonly #readers: ReadonlyMap<string, string[]>;

  constructor(
    readonly network: Network,
    readonly options: ProgramOptions,
  ) {
    const roots = new Set(network.productions.map(({ root }) => root));
    const reads = network.nodes.flatMap((node) =>
      node.inputs.flatMap((id) => (node.inputs.length > 1 && node.op !== 'union' ? [id, id] : [id])),
    );
    this.#readers = groupBy([...reads, ...roots], (id) => id);
    for (const node of network.nodes) this.#addNode(node);
    for (const [root, productions] of groupBy(network.productions, (production) => production.root))
      this.#addProductions(root, productions);
  }

  table(state: string): string {
    return this.options.table(state);
  }

  later({ source }: SourceNode): string {
    return spanSql(`_later${source}`);
  }

  #name(id: string): string {
    return remember(this.#names, id, () => `_n${this.#names.size}`);
  }

  /** A stateless node that is read once becomes a subquery of its reader. */
  #isInlined(node: Node): boolean {
    const isStateless = node.op === 'union' || (node.op === 'select' && node.inputs.length === 1);
    return isStateless && this.network.memoriesOn(node.id).length === 0 && this.#readers.get(node.id)?.length === 1;
  }

  /** At least one if the node may have changed. */
  #count(id: string): string {
    const node = this.network.node(id);
    if (node.still) return '0';
    if (node.op === 'source') return `_span${node.source}.rows`;
    return this.#isInlined(node) ? this.#inputCount(node) : `${this.#name(id)}_count`;
  }

  #inputCount(node: Node): string {
    return node.inputs.map((id) => this.#count(id)).join(' + ');
  }

  rows(id: string): string {
    const node = this.network.node(id);
    if (node.op === 'source') return logRows(node, spanSql(`_span${node.source}`));
    if (node.op !== 'aggregate' && !node.still && this.#isInlined(node)) return operatorSql(this, node);
    const array = (suffix: number | string, type: string): string =>
      `unnest(${node.still ? `CAST(NULL AS ${type}[])` : `${this.#name(id)}_${suffix}`})`;
    const arrays = [
      ...named(node.columns.map((type, i) => array(i, storedType(type)))),
      `${array('w', 'integer')} AS w`,
    ];
    return `SELECT ${[...named(node.columns.map((type, i) => unpack(`_a.c${i}`, type))), '_a.w'].join(', ')} FROM (SELECT ${arrays.join(', ')}) AS _a`;
  }

  #collect(node: Node, rows: string, writes = ''): string {
    const name = this.#name(node.id);
    const arrays = node.columns.map((type, i) => `array_agg(${pack(`_x.c${i}`, type)})`);
    const targets = [...node.columns.map((_, i) => `${name}_${i}`), `${name}_w`, `${name}_count`, `${name}_least`];
    return `${writes} SELECT ${[...arrays, 'array_agg(CAST(_x.w AS integer))', 'count(*)', 'min(_x.w)'].join(', ')}
      FROM (SELECT * FROM (${rows}) AS _x LIMIT ${MAX_DELTA_ROWS + 1}) AS _x INTO ${targets.join(', ')};`;
  }

  #remember(memory: Memory): string {
    const [name, removed, rows, table] = [
      this.#name(memory.node),
      this.#name(memory.id),
      this.rows(memory.node),
      this.table(memory.id),
    ];
    const horizon = horizonOf(this, memory);
    this.variables.push(`${removed} tid[]`);
    this.cleanUps.push(`IF ${removed} IS NOT NULL THEN DELETE FROM ${table} WHERE ctid = ANY (${removed}); END IF;`);
    if (horizon)
      this.cleanUps.push(`IF _now <> _was THEN DELETE FROM ${table} WHERE k = 0 AND o < ${horizon}; END IF;`);
    const check = horizon
      ? ''
      : `IF cardinality(${removed}) <> _expected THEN RAISE SQLSTATE 'AR002' USING MESSAGE = 'a removed row was not in its memory'; END IF;`;
    return `IF ${name}_least < 0 THEN ${markRemoved(this, memory, rows)} INTO ${removed}, _expected; ${check} END IF;
      ${insertRows(this, memory, rows, horizon)};`;
  }

  #addSource({ source, id }: SourceNode): void {
    const spans = [
      [`_span${source}`, '_after, _upto'],
      ...(this.network.directSources.some((each) => each.id === id) ? [[`_later${source}`, '_upto, NULL']] : []),
    ];
    const fresh = spans.filter(([span]) => !this.variables.includes(`${span} argus_private.span`));
    this.variables.push(...fresh.map(([span]) => `${span} argus_private.span`));
    this.blocks.push({
      id,
      text: fresh.map(([span, steps]) => `${span} := argus_private.span_of(${source}, ${steps});`).join('\n'),
    });
  }

  #addNode(node: Node): void {
    if (node.op === 'source') this.#addSource(node);
    if (node.op === 'source' || node.still || this.#isInlined(node)) return;
    const name = this.#name(node.id);
    this.variables.push(
      ...node.columns.map((type, i) => `${name}_${i} ${storedType(type)}[]`),
      `${name}_w integer[]`,
      `${name}_count integer := 0`,
      `${name}_least integer`,
    );
    const { rows, writes } =
      node.op === 'aggregate' ? aggregateStep(this, node) : { rows: operatorSql(this, node), writes: undefined };
    const text = `IF ${node.op === 'clock' ? '_now <> _was' : `${this.#inputCount(node)} > 0`} THEN
      ${this.#collect(node, rows, writes)}
      ${refuseMany(`${name}_count`)}
      ${writes ? '' : `IF ${name}_least < 0 THEN ${this.#collect(node, consolidate(this.rows(node.id), node.columns))} END IF;`}
      ${this.network
        .memoriesOn(node.id)
        .map((memory) => this.#remember(memory))
        .join('\n')}
      END IF;`;
    this.blocks.push({ id: node.id, text });
  }

  #emit(queries: readonly string[], into = '_matches'): string {
    return queries
      .map(
        (query) => `SELECT array_agg(CAST(ROW(_x.profile, _x.key, _x.data, _x.w) AS argus_private.match))
      FROM (SELECT * FROM (${query}) AS _x LIMIT ${MAX_DELTA_ROWS + 1}) AS _x INTO _found;
      IF _found IS NOT NULL THEN ${into} := ${into} || _found; ${refuseMany(`cardinality(${into})`)} END IF;`,
      )
      .join('\n');
  }

  #addProductions(root: string, productions: readonly Production[]): void {
    const { lane, extents } = this.options;
    const audience = {
      productions,
      extents,
      clock: '_now',
      members: `_m.lane = ${lane} AND _m.profile BETWEEN _first AND _last`,
    };
    const rows = this.rows(root);
    const [many, few] = [true, false].map((each) => this.#emit(indexedSql(rows, audience, each)));
    const indexed =
      many === few ? many : `IF (${this.#count(root)}) * ${SEARCHES_PER_LOAD} > _size THEN ${many} ELSE ${few} END IF;`;
    const changes = `IF ${this.#count(root)} > 0 THEN ${indexed} ${this.#emit(scanSql(rows, audience))} END IF;`;

    const showing = { ...audience, productions: productions.filter(({ refresh }) => refresh) };
    const memory = showing.productions.at(0)?.refresh;
    const current =
      memory &&
      `SELECT ${[...this.network.node(root).columns.map((_, i) => `_0.c${i}`), '0 AS w'].join(', ')} FROM (${memoryRows(this, memory, 'new', [])}) AS _0`;
    const refresh = current
      ? `\nIF _refresh THEN ${this.#emit([...indexedSql(current, audience, true), ...scanSql(current, showing)], '_restated')} END IF;`
      : '';
    this.blocks.push({ id: `profiles ${root}`, text: changes + refresh });
  }
}

/** The statements that run for each node, and for the profiles on each root. */
export function stepStatements(network: Network, options: ProgramOptions): Program['blocks'] {
  return new Program(network, options).blocks;
}

/** The function's body. If a statement fails, the error's hint is the id of its block. */
export function programSql(network: Network, options: ProgramOptions): string {
  const { variables, blocks, cleanUps } = new Program(network, options);
  return `#variable_conflict use_column
    DECLARE
      _block text; _expected bigint; _found argus_private.match[]; _matches argus_private.match[]; _restated argus_private.match[];
      ${variables.map((variable) => `${variable};`).join('\n')}
    BEGIN
      BEGIN
        ${blocks.map(({ id, text }) => `_block := ${literal(id)};\n${text}`).join('\n')}
        ${cleanUps.join('\n')}
      EXCEPTION WHEN OTHERS OR query_canceled THEN
        RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, HINT = _block;
      END;
      IF _matches IS NOT NULL THEN PERFORM argus_private.settle(_matches, _position, false); END IF;
      IF _restated IS NOT NULL THEN PERFORM argus_private.settle(_restated, _position, false); END IF;
    END`;
}
