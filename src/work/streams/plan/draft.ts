// Gathers a plan's inputs, groups and slots, each only once.
import { BadCall } from '../../../../mining/core/aggregate.js';
import type { Argument } from '../../../../mining/language/arguments.js';
import type { WindowCall } from '../../../../mining/language/window-call.js';
import { textSql } from '../core/owner.js';
import type { CallGroup, Input, Origin, Slot, Stage } from '../core/plan.js';
import type { Callee } from './callees.js';
import { FLOAT, inputOf, type Probe, type Value } from './probe.js';

function place<T>(list: T[], item: T): number {
  const at = list.findIndex((other) => JSON.stringify(other) === JSON.stringify(item));
  return at < 0 ? list.push(item) - 1 : at;
}

/** Equal values are one partition, however they print: 1.0 and 1.00, 0 and -0, a day and 24 hours. */
function keySql({ sql, type }: Value): string {
  if (FLOAT.test(type.stored)) return `CAST(${sql} + CAST(0 AS real) AS text)`;
  const normal = { numeric: 'trim_scale', interval: 'justify_interval', bpchar: 'text' }[type.stored];
  return normal ? `CAST(pg_catalog.${normal}(${sql}) AS text)` : textSql(sql, type);
}

export class Draft {
  readonly inputs: Input[] = [];
  readonly carried: number[] = [];
  readonly groups: CallGroup[] = [];
  readonly slots: Slot[] = [];

  constructor(
    readonly stream: number,
    readonly probe: Probe,
  ) {}

  slot(origin: Origin, type: string): string {
    return `_r._${place(this.slots, { ...origin, type })}`;
  }

  /** An integer that a double holds exactly is cheaper as one than as text. */
  carry(value: Value): string {
    const input = inputOf(value, /^(smallint|integer)$/.test(value.type.name) ? 'number' : 'text') as Input;
    return this.slot({ from: 'carried', index: place(this.carried, place(this.inputs, input)) }, value.type.name);
  }

  #group(partition: readonly Argument[], model: Callee['model']): number {
    const texts = partition.map(({ expression }) => keySql(this.probe.valueOf(expression)));
    const key =
      texts.length === 0
        ? null
        : place(this.inputs, { form: 'text', sql: `CAST(to_json(ARRAY[${texts.join(', ')}]) AS text)` });
    const holder = model?.id ?? this.stream;
    if (model && this.groups.some((group) => group.holder === holder))
      throw new BadCall('a stream can call only one task of a model; put the other in a stream of its own');
    const at = this.groups.findIndex((group) => group.holder === holder && group.key === key);
    const group = {
      holder,
      prefix: model ? '' : String(this.groups.length),
      key,
      keyNames: partition.map(({ name }) => name),
      inputs: [],
      carried: [],
      steps: [],
      applies: model?.applies,
    };
    return at < 0 ? this.groups.push(group) - 1 : at;
  }

  /** Returns where its result comes from. */
  addStep(
    { over, filter }: WindowCall,
    { model }: Callee,
    step: Omit<Stage, 'reads'>,
    inputs: readonly Input[],
  ): Origin & { from: 'result' } {
    const group = this.#group(over.partition, model);
    const read = (input: Input): number => place(this.groups[group].inputs, place(this.inputs, input));
    const reads = {
      columns: inputs.map(read),
      filter:
        filter === null ? null : read({ form: 'text', sql: `CASE WHEN ${this.probe.valueOf(filter).sql} THEN '' END` }),
      time:
        step.window.unit === 'time'
          ? read(inputOf(this.probe.valueOf(over.order[0].expression), 'time') as Input)
          : null,
    };
    return { from: 'result', group, step: place(this.groups[group].steps, { ...step, reads }) };
  }

  /**
   * Returns the window's unit, if there are slides.
   * One row of output holds the results of all the calls, so they must come at the same moments.
   */
  settleSlides(): 'rows' | 'time' | undefined {
    const steps = this.groups.flatMap((group) => group.steps);
    if (steps.every(({ window }) => window.slide === null)) return undefined;
    if (this.groups.length > 1 || new Set(steps.map(({ window, reads }) => `${window.slide} ${reads.time}`)).size > 1) {
      throw new BadCall(
        'where one window has SLIDE, all must have the same SLIDE, PARTITION BY and unit; ' +
          'put the others in a stream of their own',
      );
    }
    this.groups[0].carried.push(...this.carried.map((input) => place(this.groups[0].inputs, input)));
    return steps[0].window.unit;
  }
}
