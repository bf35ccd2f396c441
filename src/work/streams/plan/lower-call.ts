// Adds one call to a plan, and gives the SQL of its result.
import {
  type Aggregate,
  BadCall,
  type Parameter,
  type ResultType,
  type Table,
} from '../../../../mining/core/aggregate.js';
import { makeCall } from '../../../../mining/core/call.js';
import type { WindowCall } from '../../../../mining/language/window-call.js';
import type { Owner } from '../core/owner.js';
import { type CallGroup, type Input, type Origin, type Stage, windowOf } from '../core/plan.js';
import type { Callee } from './callees.js';
import { optionsOf, windowFor } from './constants.js';
import type { Draft } from './draft.js';
import { inputOf, isNumeric, type Value } from './probe.js';
import { lowerStandard } from './standard.js';

export type Lowered =
  | string
  | { readonly columns: readonly { readonly name: string; readonly sql: string }[]; readonly key: number[] | null };

const WANTED = {
  number: 'a number',
  items: 'an array',
  time: 'a timestamp, a date or a number',
  text: '',
  feature: '',
};

function resultSql(draft: Draft, origin: Origin, type: ResultType, values: readonly Value[]): string {
  if (typeof type === 'string') return draft.slot(origin, type);
  const like = values[type.like].type;
  const slot = draft.slot(origin, type.array && !like.isArray ? `${like.name}[]` : like.name);
  return type.sorted
    ? `CASE WHEN ${slot} IS NOT NULL THEN ARRAY(SELECT _e FROM unnest(${slot}) AS _e ORDER BY _e) END`
    : slot;
}

function isTable(returns: ResultType | Table): returns is Table {
  return typeof returns === 'object' && 'columns' in returns;
}

function inputFor({ name }: Aggregate, parameter: Parameter, value: Value, written: string): Input {
  const input = inputOf(value, parameter.kind);
  if (input) return input;
  throw new BadCall(
    `${name} needs ${WANTED[parameter.kind]} as its "${parameter.name}", ` +
      `but ${written} is of type ${value.type.name}; cast it`,
  );
}

/** A task that applies a model must give it the same kinds of value that it learnt from. */
function checkFit(call: WindowCall, learner: CallGroup, step: Omit<Stage, 'reads'>, classifies = false): void {
  const kinds = ({ arguments: args }: Pick<Stage, 'arguments'>): string =>
    args
      .slice(classifies ? 1 : 0)
      .map(({ numeric }) => (numeric ? 'number' : 'text'))
      .join(', ');
  if (learner.keyNames.length !== call.over.partition.length)
    throw new BadCall(
      `the model learnt with PARTITION BY (${learner.keyNames.join(', ')}); give this task as many columns there`,
    );
  if (!step.sql && kinds(step) !== kinds(learner.steps[0]))
    throw new BadCall(`the model learnt from (${kinds(learner.steps[0])}), but this task is given (${kinds(step)})`);
}

export async function lowerCall(
  owner: Owner,
  known: readonly Aggregate[],
  draft: Draft,
  call: WindowCall,
  callee: Callee,
  label: string,
): Promise<Lowered> {
  const { aggregate, sql, model } = callee;
  const values = callee.arguments.map(({ expression }) => draft.probe.valueOf(expression));
  const window = await windowFor(owner, draft.probe, call.over);
  if (call.filter !== null && draft.probe.valueOf(call.filter).type.stored !== 'boolean')
    throw new BadCall('the condition of FILTER must be true or false');
  if (!aggregate) {
    return lowerStandard(owner, call, values, window, (name, inputs, type, more) =>
      draft.slot(
        draft.addStep(
          call,
          callee,
          { aggregate: `pg_catalog.${name}`, label: '', arguments: [], options: {}, window, ...more },
          inputs,
        ),
        type,
      ),
    );
  }

  const args = callee.arguments.map(({ name }, i) => ({ name, numeric: isNumeric(values[i].type) }));
  const step = {
    aggregate: aggregate.name,
    label,
    arguments: args,
    options: await optionsOf(owner, aggregate, callee.options),
    window,
    sql,
  };
  const learner = model?.applies?.learner;
  if (learner) checkFit(call, learner, step, aggregate.classifies);
  const prepared = learner && !sql ? learner.steps[0] : step;
  const made = makeCall(known, aggregate, prepared.arguments, prepared.options, windowOf(prepared));
  const runner = aggregate.prepare(made);
  if (learner && !sql && !runner.apply)
    throw new BadCall(`${aggregate.name} can only learn: it has no result for a row that it does not learn from`);

  const { parameters } = aggregate;
  const inputs = values.map((value, i) =>
    inputFor(aggregate, parameters[Math.min(i, parameters.length - 1)], value, callee.arguments[i].expression),
  );
  const origin = draft.addStep(call, callee, step, inputs);
  const returns = typeof aggregate.returns === 'function' ? aggregate.returns(made) : aggregate.returns;
  if (!isTable(returns)) return resultSql(draft, origin, returns, values);
  return {
    columns: returns.columns.map(({ name, type }, column) => ({
      name,
      sql: resultSql(draft, { ...origin, column }, type, values),
    })),
    key: returns.key?.map((name) => returns.columns.findIndex((column) => column.name === name)) ?? null,
  };
}
