// Finds what a call's name means: a task of a model, an aggregate in SQL or in TypeScript, or else one of PostgreSQL's.
import { sql } from 'kysely';
import { identifier } from '../../../../common/text.js';
import { type Aggregate, BadCall } from '../../../../mining/core/aggregate.js';
import type { Argument } from '../../../../mining/language/arguments.js';
import {
  type ModelType,
  parseModelInstance,
  parseModelType,
  typeOfAggregate,
} from '../../../../mining/language/model.js';
import { parseSqlAggregate, type SqlAggregate } from '../../../../mining/language/window-aggregate.js';
import type { WindowCall } from '../../../../mining/language/window-call.js';
import type { Client } from '../../../database/database.js';
import { queries } from '../../../database/queries.js';
import type { CallGroup } from '../core/plan.js';
import { aggregateOf } from '../core/sql-aggregate.js';
import type { Stream } from '../core/stream.js';

/** How a model instance learns, once some stream has begun to teach it. */
export async function learnerOf(client: Client, instance: number): Promise<CallGroup | undefined> {
  const row = await queries(client)
    .selectFrom('argus_private.model_learners')
    .select('learner')
    .where('instance', '=', instance)
    .executeTakeFirst();
  return row?.learner as CallGroup | undefined;
}

/** The stream is not at fault, and starts once another has. */
export class Waiting extends BadCall {}

export interface Callee {
  /** Undefined for one of PostgreSQL's. */
  readonly aggregate?: Aggregate;
  readonly sql?: SqlAggregate;
  readonly arguments: readonly Argument[];
  readonly options: Readonly<Record<string, string>>;
  readonly model?: { readonly id: number; readonly applies?: CallGroup['applies'] };
}

const LABEL = /^(label|class)$/i;

export class Callees {
  /** The names that were looked up among the definitions. */
  readonly names = new Set<string>();

  constructor(
    readonly client: Client,
    readonly stream: Stream,
    readonly known: readonly Aggregate[],
  ) {}

  /** Its SQL will run as the stream's owner, so it must be that role's own, or the installer's. */
  async #definition<T>(
    kind: string,
    name: string,
    parse: (text: string) => T,
  ): Promise<{ id: number; parsed: T } | undefined> {
    this.names.add(name);
    const found = await queries(this.client)
      .selectFrom(['argus.definitions as d', 'argus.streams as s'])
      .select(['d.id', 'd.statement'])
      .where((eb) => eb.and({ 's.id': this.stream.id, 'd.kind': kind, 'd.name': name }))
      .where((eb) =>
        eb('d.owner', '=', eb.ref('s.owner')).or(
          eb('d.kind', '<>', 'model instance').and(eb.fn<boolean>('argus_private.has_installers_rights', ['d.owner'])),
        ),
      )
      .executeTakeFirst();
    try {
      return found && { id: found.id, parsed: parse(found.statement) };
    } catch (error) {
      throw error instanceof BadCall ? new BadCall(`in the ${kind} "${name}": ${error.message}`) : error;
    }
  }

  /** A definition may take a built-in's name, but not from a query that is already running. */
  async #aggregate(name: string): Promise<Pick<Callee, 'aggregate' | 'sql'>> {
    const { plan, version } = this.stream;
    const isBuiltIn =
      plan?.version === version && !plan.groups.some(({ steps }) => steps.some((step) => step.sql?.name === name));
    const sql = isBuiltIn ? undefined : (await this.#definition('aggregate', name, parseSqlAggregate))?.parsed;
    return { sql, aggregate: sql ? aggregateOf(sql) : this.known.find((each) => each.name === name) };
  }

  /**
   * What `*` stands for in a task: the columns that the model learnt from, or else all but the primary key, with the
   * label first.
   */
  async #allColumns(aggregate: Aggregate, learnt: readonly string[] | undefined): Promise<Argument[]> {
    const columns = await queries(this.client)
      .selectFrom('pg_attribute')
      .select((eb) => [
        'attname as name',
        eb
          .exists(
            eb
              .selectFrom('pg_index')
              .select('indexrelid')
              .whereRef('indrelid', '=', 'attrelid')
              .where(sql<boolean>`indisprimary AND attnum = ANY (indkey)`),
          )
          .as('isKey'),
      ])
      .where('attrelid', '=', sql<number>`to_regclass(${this.stream.leads})`)
      .where('attnum', '>', 0)
      .where('attisdropped', '=', false)
      .orderBy('attnum')
      .execute();
    const names = columns.filter(({ isKey }) => !isKey).map(({ name }) => name);
    if (aggregate.classifies)
      names.unshift(
        ...names.splice(
          names.findIndex((name) => LABEL.test(name)),
          1,
        ),
      );
    return (learnt ?? names).map((name, i) => {
      const isMissingLabel = aggregate.classifies && i === 0 && !columns.some((column) => column.name === name);
      return { name, expression: isMissingLabel ? 'NULL' : identifier(name) };
    });
  }

  async #task(call: WindowCall, id: number, instance: ReturnType<typeof parseModelInstance>): Promise<Callee> {
    if (id !== this.stream.team)
      throw new BadCall(
        'a stream can use only one model instance, which must exist when its query is written; change the query, ' +
          'or register it again',
      );
    const type: ModelType =
      (await this.#definition('model type', instance.type, parseModelType))?.parsed ?? typeOfAggregate(instance.type);
    const task = type.tasks.find(({ name }) => name === call.name);
    if (!task)
      throw new BadCall(
        `the model "${call.qualifier}" has no task "${call.name}"; ` +
          `its tasks are ${type.tasks.map(({ name }) => name).join(', ')}`,
      );
    if (call.over.frame && !task.takesWindow)
      throw new BadCall(`the task "${task.name}" is declared with WINDOW FALSE; leave out its ROWS or RANGE`);
    const { aggregate, sql } = await this.#aggregate(task.aggregate);
    if (!aggregate) throw new BadCall(`there is no model type or stream aggregate named "${task.aggregate}"`);
    if (task.learns) {
      return {
        aggregate,
        sql,
        model: { id },
        options: { ...task.options, ...instance.options, ...call.named },
        arguments: call.star ? await this.#allColumns(aggregate, undefined) : call.positional,
      };
    }
    const learner = await learnerOf(this.client, Number(id));
    if (!learner)
      throw new Waiting(
        `it waits for a task that learns; ` +
          `RUN ${call.qualifier}.${type.tasks.find(({ learns }) => learns)?.name} WITH a table`,
      );
    const [learns] = learner.steps;
    if (sql ? !learns.sql : learns.aggregate !== aggregate.name)
      throw new BadCall(
        `${aggregate.name} cannot use what ${learns.aggregate} has learnt; give both tasks the same UDA`,
      );
    if (Object.keys(call.named).length > 0 || call.over.frame || call.over.slide)
      throw new BadCall(
        `the task "${task.name}" only applies the model; give options and windows to the task that learns`,
      );
    const learnt = (sql?.parameters ?? learns.arguments).map(({ name }) => name);
    return {
      aggregate,
      sql,
      model: { id, applies: { learner, sharedTables: type.sharedTables } },
      options: {},
      arguments: call.star ? await this.#allColumns(aggregate, learnt) : call.positional,
    };
  }

  async #find(call: WindowCall): Promise<Callee> {
    const plain = { arguments: call.positional, options: call.named };
    if (call.qualifier === null) return { ...plain, ...(await this.#aggregate(call.name)) };
    const instance = await this.#definition('model instance', call.qualifier, parseModelInstance);
    return instance ? this.#task(call, instance.id, instance.parsed) : plain;
  }

  /** Arguments past the aggregate's parameters are its options, in order. */
  async find(call: WindowCall): Promise<Callee> {
    const callee = await this.#find(call);
    if (!callee.aggregate) return callee;
    if (call.distinct) throw new BadCall(`${call.name} does not take DISTINCT`);
    const { name, parameters, options = {} } = callee.aggregate;
    const [names, extra] = [
      Object.keys(options),
      parameters.at(-1)?.variadic ? [] : callee.arguments.slice(parameters.length),
    ];
    if (callee.arguments.length < parameters.length || extra.length > names.length) {
      const signature = [
        ...parameters.map((each) => (each.variadic ? `${each.name}, ...` : each.name)),
        ...names.map((option) => `${option} => ...`),
      ];
      throw new BadCall(
        `${name} was given ${callee.arguments.length} arguments; call it as ${name}(${signature.join(', ')})`,
      );
    }
    const twice = names.slice(0, extra.length).find((option) => Object.hasOwn(call.named, option));
    if (twice) throw new BadCall(`the option "${twice}" of ${name} is given both by position and by name`);
    const positional = Object.fromEntries(extra.map(({ expression }, i) => [names[i], expression]));
    return {
      ...callee,
      arguments: callee.arguments.slice(0, callee.arguments.length - extra.length),
      options: { ...callee.options, ...positional },
    };
  }
}
