// A network's step as one PL/pgSQL function: cached plans, and no delta tables to vacuum or lock.
// A node's changes pass between statements as one array for each column. A statement runs only if an input changed.
//
// The predicate index is in the engine, so the function runs in stages. A stage ends at the input of a `match` node.
// It holds the arrays that are read later, and reports their sizes. The function returns after a stage that has rows
// to match, and after the last. It knows nothing of the members, so they come and go without changing it.
//
// A quiet call is for changes that the index has offered to nobody. It runs all the stages at once. If the engine turns
// out to be needed after all, it undoes its work and returns NULL.
import { groupBy, remember, uniqueBy } from '../../common/collections.js';
import { literal } from '../../common/text.js';
import type { Network } from '../network/network.js';
import type { ExpiryNode, MatchNode, Memory, Node, SourceNode } from '../network/node.js';
import { aggregateStep } from './aggregate.js';
import { type Batch, heldBatch, logBatch } from './batch.js';
import { consolidate, named, pack, unpack } from './columns.js';
import { compactExpiry, forgetExpired, storeChanges } from './expiry.js';
import { arraysOf, type HeldArray, heldSql } from './held.js';
import { insertRows, markRemoved, memoryRows } from './memory.js';
import { horizonOf, operatorSql } from './operators.js';
import type { Reader } from './reader.js';
import { removesSql } from './select.js';
import { logRows, logTable } from './source.js';
import { loadSql, type Outlet, type Report, reportSql, saveSql, type Stage } from './stage.js';

/** Past this many changes from one node in one step, its profiles are rebuilt instead. */
export const MAX_DELTA_ROWS = 2_000_000;

export const PARAMETERS = `_stage integer, INOUT _report jsonb, _after bigint, _upto bigint,
  _was timestamptz, _now timestamptz, _stamp bigint, _refresh boolean`;

/** The statements that fill a node's variables, and when to run them. */
interface Changes {
  readonly when: string;
  readonly statements: string;
}

/** Which changes of a log to read. Under OR, the list stays a hashed subplan. */
function spanSql(span: string): string {
  return `_l.ctid >= ${span}.first_tid AND _l.ctid <= ${span}.last_tid
    AND (${span}.alone OR _l.change IN (SELECT unnest(${span}.changes)))`;
}

function refuseMany(count: string): string {
  return `IF ${count} > ${MAX_DELTA_ROWS} THEN
    RAISE SQLSTATE 'AR004' USING MESSAGE = 'too many changes for one step'; END IF;`;
}

export class Program implements Reader {
  readonly building = false;
  readonly stamp = '_stamp';
  readonly clock = { old: '_was', new: '_now' };
  readonly stages: Stage[];
  readonly #variables = new Set<string>();
  readonly #cleanUps: string[] = [];
  readonly #names = new Map<string, string>();
  readonly #stageOf = new Map<string, number>();
  readonly #readers: ReadonlyMap<string, string[]>;
  /** Statements that must come before those of the node that is being written. */
  readonly #needs = new Set<string>();
  /** The stage that is being written. */
  #at = 0;

  /** With `netsLogs`, no operator meets a row that came and went within the step. That costs a copy of each log. */
  constructor(
    readonly network: Network,
    readonly table: (state: string) => string,
    readonly netsLogs = false,
  ) {
    const roots = [...new Set(network.productions.map(({ root }) => root))];
    const isReadOnce = ({ op, inputs }: Node): boolean =>
      op === 'union' || (inputs.length === 1 && !['match', 'gate', 'expiry'].includes(op));
    const reads = network.nodes.flatMap((node) => (isReadOnce(node) ? node.inputs : [...node.inputs, ...node.inputs]));
    this.#readers = groupBy([...reads, ...roots, ...roots], (id) => id);
    for (const { id, op, inputs } of network.nodes)
      this.#stageOf.set(id, Math.max(0, ...inputs.map((input) => this.#stage(input))) + (op === 'match' ? 1 : 0));
    this.stages = Array.from({ length: Math.max(0, ...this.#stageOf.values()) + 1 }, () => ({
      loads: new Set(),
      blocks: [],
      saves: new Set(),
      outlets: [],
      toMatch: [],
      toServe: [],
    }));
    for (const node of network.nodes) this.#addNode(node);
    for (const root of roots) this.#addOutlet(network.node(root), network.node(root), 'alerts');
    const refreshed = network.productions.flatMap(({ refresh }) => refresh ?? []);
    for (const memory of uniqueBy(refreshed, ({ id }) => id)) this.#addRefresh(memory);
  }

  #stage(id: string): number {
    return this.#stageOf.get(id) ?? 0;
  }

  #name(id: string): string {
    return remember(this.#names, id, () => `_n${this.#names.size}`);
  }

  #declare(arrays: readonly HeldArray[]): void {
    for (const { name, type } of arrays) this.#variables.add(`${name} ${type}`);
  }

  #saveSpan(source: number): void {
    const span = `_span${source}`;
    const brief = `to_jsonb(${span}) || CASE WHEN ${span}.alone THEN jsonb '{"changes": null}' ELSE '{}' END
      || jsonb_build_object('place', concat_ws(' ', _after, _upto, pg_relation_filenode('${logTable(source)}')))`;
    this.stages[0].saves.add(`IF NOT _quiet THEN ${reportSql(span, brief)} END IF;`);
  }

  /** The variable for the step's part of a log, which the first stage finds. */
  #span(source: number): string {
    const span = `_span${source}`;
    if (this.#at > 0) {
      this.#saveSpan(source);
      const load = `${span} := jsonb_populate_record(${span}, _report -> ${literal(span)});`;
      this.stages[this.#at].loads.add(`IF _stage > 0 THEN ${load} END IF;`);
    }
    return span;
  }

  #save(node: Node): void {
    const name = this.#name(node.id);
    this.stages[this.#stage(node.id)].saves.add(saveSql(name, `${name}_count`, arraysOf(name, node.columns)));
  }

  #load(name: string, { columns }: Node): string {
    const count = `${name}_count := coalesce(CAST(_report ->> ${literal(name)} AS integer), 0);`;
    return `${count} ${loadSql(name, arraysOf(name, columns))}`;
  }

  /** The name of a node's variables, which are brought into the present stage. */
  #variable(node: Node): string {
    const name = this.#name(node.id);
    if (this.#stage(node.id) < this.#at) {
      this.#save(node);
      this.stages[this.#at].loads.add(this.#load(name, node));
    }
    return name;
  }

  later({ source }: SourceNode): string {
    const span = `_later${source}`;
    this.#variables.add(`${span} argus_private.span`);
    this.#needs.add(`IF ${span}.rows IS NULL THEN ${span} := argus_private.span_of(${source}, _upto, NULL); END IF;`);
    return spanSql(span);
  }

  /** Whether its rows are read straight from a log. */
  #isLog(node: Node): node is SourceNode {
    return node.op === 'source' && !this.netsLogs;
  }

  /** A node that is read once, and that no memory stores, becomes a subquery of its reader if it can. */
  #isInlined(node: Node): boolean {
    if (node.op === 'select' && node.isReadInPlace) return true;
    const isSimple = node.op === 'union' || node.op === 'expiry' || (node.op === 'select' && node.inputs.length === 1);
    return isSimple && this.network.memoriesOn(node.id).length === 0 && this.#readers.get(node.id)?.length === 1;
  }

  /** At least one if the node may have changed. */
  #count(id: string): string {
    const node = this.network.node(id);
    if (node.still) return '0';
    if (this.#isLog(node)) return `${this.#span(node.source)}.rows`;
    return this.#isInlined(node) ? this.#inputCount(node) : `${this.#variable(node)}_count`;
  }

  #inputCount(node: Node): string {
    const tick = node.op === 'expiry' ? ['CAST(_now <> _was AS integer)'] : [];
    return [...node.inputs.map((id) => this.#count(id)), ...tick].join(' + ');
  }

  rows(id: string): string {
    const node = this.network.node(id);
    if (this.#isLog(node)) return logRows(node, spanSql(this.#span(node.source)));
    if ((node.op === 'union' || node.op === 'select' || node.op === 'expiry') && !node.still && this.#isInlined(node))
      return operatorSql(this, node);
    const arrays = arraysOf(node.still ? '' : this.#variable(node), node.columns).map(
      ({ name, type }) => `unnest(${node.still ? `CAST(NULL AS ${type})` : name})`,
    );
    const values = node.columns.map((type, i) => unpack(`_a.c${i}`, type));
    return `SELECT ${[...named(values), `_a.c${values.length} AS w`].join(', ')}
      FROM (SELECT ${named(arrays).join(', ')}) AS _a`;
  }

  #collect(name: string, { columns }: Node, rows: string, writes = ''): string {
    const arrays = columns.map((type, i) => `array_agg(${pack(`_x.c${i}`, type)})`);
    const targets = [...arraysOf(name, columns).map((array) => array.name), `${name}_count`, `${name}_least`];
    this.#declare(arraysOf(name, columns));
    this.#variables.add(`${name}_count integer := 0`).add(`${name}_least integer`);
    return `${writes} SELECT ${[...arrays, 'array_agg(CAST(_x.w AS integer))', 'count(*)', 'min(_x.w)'].join(', ')}
      FROM (SELECT * FROM (${rows}) AS _x LIMIT ${MAX_DELTA_ROWS + 1}) AS _x INTO ${targets.join(', ')};
      ${refuseMany(`${name}_count`)}`;
  }

  #remember(memory: Memory): string {
    const [name, removed, table] = [this.#name(memory.node), this.#name(memory.id), this.table(memory.id)];
    const [rows, tids] = [this.rows(memory.node), [{ name: removed, type: 'tid[]' }]];
    const stage = this.#at;
    const horizon = horizonOf(this, memory);
    this.#declare(tids);
    if (stage < this.stages.length - 1) {
      this.stages[stage].saves.add(saveSql(removed, `cardinality(${removed})`, tids));
      this.#cleanUps.push(loadSql(removed, tids));
    }
    this.#cleanUps.push(`IF ${removed} IS NOT NULL THEN DELETE FROM ${table} WHERE ctid = ANY (${removed}); END IF;`);
    if (horizon)
      this.#cleanUps.push(`IF _now <> _was THEN DELETE FROM ${table} WHERE k = 0 AND o < ${horizon}; END IF;`);
    const check = `IF cardinality(${removed}) <> _expected THEN
      RAISE SQLSTATE 'AR002' USING MESSAGE = 'a removed row was not in its memory'; END IF;`;
    return `IF ${name}_least < 0 THEN
        ${markRemoved(this, memory, rows)} INTO ${removed}, _expected; ${horizon ? '' : check}
      END IF;
      ${insertRows(this, memory, rows, horizon)};`;
  }

  #addSource({ source, id }: SourceNode): void {
    const variable = `_span${source} argus_private.span`;
    if (this.#variables.has(variable)) return;
    this.#variables.add(variable);
    const text = `_span${source} := argus_private.span_of(${source}, _after, _upto);`;
    const isOfSource = (node: Node): boolean => node.op === 'source' && node.source === source;
    const isRead = this.network.nodes.some(
      ({ op, inputs }) => op !== 'match' && inputs.some((input) => isOfSource(this.network.node(input))),
    );
    this.stages[0].blocks.push({ id, text: isRead ? text : `IF NOT _quiet THEN ${text} END IF;` });
  }

  /** Rows can cancel only if some come and some go. */
  #consolidate(node: Node): string {
    const name = this.#name(node.id);
    const netted = this.#collect(name, node, consolidate(this.rows(node.id), node.columns));
    return `IF ${name}_least < 0 AND 0 < ANY (${name}_w) THEN ${netted} END IF;`;
  }

  /** The engine has held the rows that passed the filters, and reported them. */
  #takeMatches(node: MatchNode): Changes {
    const name = this.#name(node.id);
    const found = `${name}_found`;
    this.#addOutlet(this.network.node(node.inputs[0]), node, 'match', found);
    const variables = arraysOf(name, node.columns);
    const loads = arraysOf(found, node.columns).map((array, i) => `${variables[i].name} := ${heldSql(array)};`);
    return {
      when: `_report ? '${found}'`,
      statements: `${loads.join(' ')} ${name}_count := _report ->> '${found}'; ${refuseMany(`${name}_count`)}
        ${name}_least := _report ->> '${found}_least'; ${this.#consolidate(node)}`,
    };
  }

  #mayChange(node: Node): string {
    if (node.op === 'clock') return '_now <> _was';
    const idle = node.op === 'select' ? node.paths.find(({ needsRemovals }) => needsRemovals)?.start : undefined;
    if (idle === undefined) return `${this.#inputCount(node)} > 0`;
    const others = node.inputs.filter((_, at) => at !== idle).map((id) => this.#count(id));
    return `${others.join(' + ')} > 0 OR ${removesSql(this, node.inputs[idle])}`;
  }

  #changesOf(node: Node): Changes {
    if (node.op === 'match') return this.#takeMatches(node);
    const name = this.#name(node.id);
    if (node.op === 'source') {
      const span = this.#span(node.source);
      const netted = consolidate(logRows(node, spanSql(span)), node.columns);
      return { when: `${span}.rows > 0`, statements: this.#collect(name, node, netted) };
    }
    const when = this.#mayChange(node);
    if (node.op !== 'aggregate')
      return { when, statements: `${this.#collect(name, node, operatorSql(this, node))} ${this.#consolidate(node)}` };
    const { rows, writes } = aggregateStep(this, node);
    return { when, statements: this.#collect(name, node, rows, writes) };
  }

  #addExpiry(node: ExpiryNode): void {
    const input = this.#variable(this.network.node(node.inputs[0]));
    const text = `IF ${input}_count > 0 THEN ${storeChanges(this, node)}; END IF;
      IF ${input}_least < 0 THEN ${compactExpiry(this, node)}; END IF;`;
    this.stages[this.#at].blocks.push({ id: node.id, text });
    this.#cleanUps.push(`IF _now <> _was THEN ${forgetExpired(this, node)}; END IF;`);
  }

  #addNode(node: Node): void {
    this.#at = this.#stage(node.id);
    if (node.op === 'source') this.#addSource(node);
    if (node.op === 'expiry') this.#addExpiry(node);
    if (this.#isLog(node) || node.still || this.#isInlined(node)) return;
    const { when, statements } = this.#changesOf(node);
    const memories = this.network.memoriesOn(node.id).map((memory) => this.#remember(memory));
    const text = [`IF ${when} THEN`, ...this.#needs, statements, ...memories, 'END IF;'].join('\n');
    this.#needs.clear();
    this.stages[this.#at].blocks.push({ id: node.id, text });
  }

  #addOutlet(input: Node, node: Node, purpose: Outlet['purpose'], name = ''): void {
    if (input.still) return;
    const variable = this.#isLog(input) ? `_span${input.source}` : this.#name(input.id);
    if (this.#isLog(input)) this.#saveSpan(input.source);
    else this.#save(input);
    const batch = (report: Report): Batch | undefined => {
      const found = report[variable];
      if (typeof found === 'number') return heldBatch(variable, input.columns, found);
      return input.op === 'source' && found && found.rows > 0 ? logBatch(input, found) : undefined;
    };
    const { outlets, toMatch, toServe } = this.stages[this.#stage(input.id)];
    outlets.push({ node, input, purpose, name, batch });
    if (!this.#isLog(input)) toServe.push(`${variable}_count`);
    if (purpose === 'match') toMatch.push(this.#isLog(input) ? `${variable}.rows` : `${variable}_count`);
  }

  /** All the rows of a root whose data shows the clock, with a weight of 0. */
  #addRefresh(memory: Memory): void {
    const node = this.network.node(memory.node);
    const [name, stage] = [`${this.#name(memory.id)}_all`, this.stages[this.#stage(node.id)]];
    const list = [...node.columns.map((_, i) => `_0.c${i}`), '0 AS w'].join(', ');
    const rows = `SELECT ${list} FROM (${memoryRows(this, memory, 'new', [])}) AS _0`;
    stage.blocks.push({ id: node.id, text: `IF _refresh THEN ${this.#collect(name, node, rows)} END IF;` });
    stage.saves.add(saveSql(name, `${name}_count`, arraysOf(name, node.columns)));
    const batch = ({ [name]: count }: Report): Batch | undefined =>
      typeof count === 'number' ? heldBatch(name, node.columns, count) : undefined;
    stage.outlets.push({ node, input: node, purpose: 'refresh', name: '', batch });
  }

  /**
   * The function's body. `setUp` are statements that start the first stage. The report's `stage` is the last that ran.
   * If a statement fails, the error's table is the id of its node, and its column is the milliseconds that it had run.
   * A quiet step gives up by AR006. A handler for a code that ends in 000 would catch its whole class.
   */
  body(setUp = ''): string {
    const stages = this.stages.map(({ loads, blocks, saves, toMatch, toServe }, at) => {
      const isLast = at === this.stages.length - 1;
      const hasAny = (counts: readonly string[]): string => `${['0', ...counts].join(' + ')} > 0`;
      const statements = [
        ...(at === 0 ? [setUp] : loads),
        ...blocks.map(({ id, text }) => `_node := ${literal(id)}; _since := clock_timestamp();\n${text}`),
        `IF _quiet AND ${hasAny(toServe)} THEN RAISE SQLSTATE 'AR006'; END IF;`,
        ...saves,
        ...(isLast ? this.#cleanUps : []),
        `IF ${isLast ? 'true' : `NOT _quiet AND ${hasAny(toMatch)}`} THEN
          ${reportSql('stage', String(at))} RETURN;
        END IF;`,
      ];
      return `IF _stage <= ${at} THEN\n${statements.join('\n')}\nEND IF;`;
    });
    return `#variable_conflict use_column
      DECLARE
        _node text := ''; _since timestamptz := clock_timestamp(); _expected bigint;
        _quiet boolean := _report ? 'quiet';
        ${[...this.#variables].map((variable) => `${variable};`).join('\n')}
      BEGIN
        ${stages.join('\n')}
      EXCEPTION WHEN SQLSTATE 'AR006' THEN _report := NULL;
      WHEN OTHERS OR query_canceled THEN
        RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, TABLE = _node,
          COLUMN = 1000 * date_part('epoch', clock_timestamp() - _since);
      END`;
  }
}
