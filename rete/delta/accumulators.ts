// The running state behind each aggregate. Input rows are `_0`, a group's summed changes `_d`, and its stored row `_s`.
import { remember } from '../../common/collections.js';
import { builtIn, type Type } from '../core/types.js';
import type { AggregateNode, Aggregation, Memory, RunningAggregate } from '../network/node.js';
import { spell, unpack } from './columns.js';

export interface Accumulator {
  readonly name: string;
  readonly type: Type;
  /** Its new value. */
  readonly next: string;
}

/** A result, from a way to read the accumulators. */
export type Final = (read: (accumulator: Accumulator) => string) => string;

/** Reads the group's current rows from a memory, as `_0`. */
export type GroupRows = (memory: Memory) => string;

type Running = Extract<Aggregation, { kind: RunningAggregate }>;

const SCALE_DIGITS = 12;

export class Accumulators {
  readonly all: Accumulator[] = [];
  /** Aggregates over a group's changes, by their text. */
  readonly changes = new Map<string, string>();
  /** The calls that are evaluated again for each changed group, as columns of `_r`. */
  readonly recomputed: string[] = [];
  readonly rows: Accumulator;
  readonly finals: readonly Final[];
  readonly #byNext = new Map<string, Accumulator>();

  constructor(
    node: AggregateNode,
    readonly groupRows: GroupRows,
  ) {
    this.rows = this.#count('true');
    this.finals = node.results.map((result, i) => this.#final(result, node.columns[node.keys.length + i]));
  }

  #change(aggregate: string): string {
    return `_d.${remember(this.changes, aggregate, () => `d${this.changes.size}`)}`;
  }

  #add(type: Type, next: (stored: string) => string): Accumulator {
    return remember(this.#byNext, next(''), () => {
      const name = `a${this.all.length}`;
      const accumulator = { name, type, next: next(unpack(`_s.${name}`, type)) };
      this.all.push(accumulator);
      return accumulator;
    });
  }

  #sum(type: string, value: string, condition: string): Accumulator {
    const change = this.#change(`sum(${value})${condition === 'true' ? '' : ` FILTER (WHERE ${condition})`}`);
    return this.#add(builtIn(type), (stored) => `coalesce(${stored} + ${change}, ${change}, ${stored}, '0')`);
  }

  #count(condition: string): Accumulator {
    return this.#sum('bigint', '_0.w', condition);
  }

  #total({ kind, argument, type }: Running, result: Type): Final {
    const value = spell(argument);
    const present = this.#count(`${value} IS NOT NULL`);
    const isNumeric = type.name === 'numeric';
    const wide = type.name === 'interval' ? type.name : isNumeric || type.name === 'bigint' ? 'numeric' : 'bigint';
    // NaN and the infinities cannot be subtracted again, so they are counted apart.
    const odd = (isNumeric ? ['NaN', ...(type.fixedScale ? [] : ['Infinity', '-Infinity'])] : []).map((each) => ({
      each,
      count: this.#count(`${value} = '${each}'`),
    }));
    const finite = odd.map(({ each }) => `${value} <> '${each}'`).join(' AND ') || 'true';
    const sum = this.#sum(
      wide,
      `CASE WHEN _0.w > 0 THEN CAST(${value} AS ${wide}) ELSE -CAST(${value} AS ${wide}) END`,
      finite,
    );
    // A sum has the greatest scale among its terms.
    // One numeric counts the terms of each scale, twelve digits to a count.
    const scales =
      isNumeric && !type.fixedScale
        ? this.#sum('numeric', `_0.w * CAST('1e' || ${SCALE_DIGITS} * scale(${value}) AS numeric)`, finite)
        : undefined;
    return (read) => {
      const plain = scales
        ? `round(${read(sum)}, (length(CAST(${read(scales)} AS text)) - 1) / ${SCALE_DIGITS})`
        : read(sum);
      const whole = odd.reduce(
        (all, { each, count }) => `CASE WHEN ${read(count)} > 0 THEN '${each}' ELSE CAST(0 AS numeric) END + ${all}`,
        plain,
      );
      const oddCount = odd.map(({ count }) => read(count)).join(' + ');
      const total = odd.length > 0 ? `CASE WHEN ${oddCount} = 0 THEN ${plain} ELSE ${whole} END` : plain;
      const exact = `CAST(${total} AS ${result.name})`;
      return `CASE WHEN ${read(present)} > 0 THEN ${kind === 'avg' ? `${exact} / ${read(present)}` : exact} END`;
    };
  }

  /** The group is searched only when a row at or beyond its extreme has gone. */
  #extreme({ kind, argument, memory }: Running, result: Type): Final {
    const value = spell(argument);
    const [added, removed] = ['>', '<'].map((sign) => this.#change(`${kind}(${value}) FILTER (WHERE _0.w ${sign} 0)`));
    const order = kind === 'min' ? 'ASC' : 'DESC';
    const search =
      memory && `(SELECT ${value} FROM ${this.groupRows(memory)} ORDER BY _0.o ${order}, ${value} ${order} LIMIT 1)`;
    const accumulator = this.#add(
      result,
      (stored) =>
        `CASE WHEN ${removed} ${kind === 'min' ? '<=' : '>='} ${stored} THEN ${search ?? 'NULL'}
           ELSE ${kind === 'min' ? 'least' : 'greatest'}(${stored}, ${added}) END`,
    );
    return (read) => read(accumulator);
  }

  #final(result: Aggregation, type: Type): Final {
    if (result.kind === 'rows') return (read) => read(this.rows);
    if (result.kind === 'other') {
      const column = `_r.c${this.recomputed.push(spell(result.call)) - 1}`;
      const accumulator = this.#add(type, () => column);
      return (read) => read(accumulator);
    }
    if (result.kind === 'sum' || result.kind === 'avg') return this.#total(result, type);
    if (result.kind === 'min' || result.kind === 'max') return this.#extreme(result, type);
    const value = spell(result.argument);
    const present = this.#count(`${value} IS NOT NULL`);
    if (result.kind === 'count') return (read) => read(present);
    const yes = this.#count(value);
    return (read) =>
      `CASE WHEN ${read(present)} > 0
         THEN ${read(yes)} ${result.kind === 'bool_or' ? '> 0' : `= ${read(present)}`} END`;
  }
}
