// An aggregate written in SQL. Its runner only notes what it is asked; `settle` then has PostgreSQL do it all in one
// call, as the stream's owner, on temporary tables whose contents are the state.
import { identifier, literal } from '../../../../common/text.js';
import type { Aggregate, Result, Row, Runner } from '../../../../mining/core/aggregate.js';
import type { Routine, SqlAggregate } from '../../../../mining/language/window-aggregate.js';
import type { Owner } from './owner.js';

/** A result that is known once its runner has settled. */
export class Promised {
  value: Result = null;
}

type Returned = (string | null)[][];
type Order = readonly [Routine | 'clear', ...Row];

interface State {
  isStarted: boolean;
  /** Each table's rows, as text. */
  tables: Record<string, string[]>;
  /** By the newest INITIALIZE or ITERATE. */
  returned: Returned;
}

interface Job {
  readonly orders: Order[];
  readonly promised: Promised[];
}

/**
 * Nothing vacuums a temporary table, so it is written afresh after this many orders, and as many more as it has rows.
 */
const ORDERS_PER_REWRITE = 100;

export function aggregateOf({ name, parameters, returns, returnsTable }: SqlAggregate): Aggregate {
  return {
    name,
    parameters: parameters.map((parameter) => ({ name: parameter.name, kind: 'text' })),
    returns: returnsTable ? { columns: returns } : returns[0].type,
    prepare: () => ({ initialize: () => null, iterate: () => undefined, terminate: () => null }),
  };
}

function setupSql({ name, parameters, routines, tables }: SqlAggregate, shared: readonly string[]): string {
  const each = (sql: (table: string, key: string) => string, list = tables): string[] =>
    list.map((table) => sql(`pg_temp.${identifier(table.name)}`, literal(table.name)));
  const dumps = each((table, key) => `${key}, ARRAY(SELECT CAST(_t.* AS text) FROM ${table} AS _t)`);
  const fills = each(
    (table, key) => `INSERT INTO ${table}
      SELECT * FROM unnest(CAST(ARRAY(SELECT jsonb_array_elements_text(_tables -> ${key})) AS ${table}[]));`,
  );
  const declared = parameters.map(
    (parameter, i) => `${identifier(parameter.name)} ${parameter.type} := _order ->> ${i + 1};`,
  );
  const given = parameters.map((parameter) => `${identifier(parameter.name)} AS ${identifier(parameter.name)}`);
  const dump = `_tables := jsonb_build_object(${dumps.join(', ')});`;
  const load = `
    IF _since > ${ORDERS_PER_REWRITE} THEN ${each((table) => `TRUNCATE ${table};`).join(' ')} _since := 0;
      ELSE ${each((table) => `DELETE FROM ${table};`).join(' ')} END IF;
    ${fills.join('\n')}
    _size := ${[0, ...each((_, key) => `coalesce(jsonb_array_length(_tables -> ${key}), 0)`)].join(' + ')};`;
  const body = `
    DECLARE _job jsonb; _order jsonb; _tables jsonb; _returned jsonb; _kept jsonb; _results jsonb[]; _oldest record;
      _since integer := 0; _size integer;
    BEGIN
      PERFORM set_config('search_path', 'pg_temp, ' || current_setting('search_path'), true);
      FOR _job IN SELECT jsonb_array_elements(_jobs) LOOP
        _tables := _job -> 'tables'; _returned := _job -> 'returned'; _results := '{}'; ${load}
        FOR _order IN SELECT jsonb_array_elements(_job -> 'orders') LOOP
          <<${identifier(name)}>> DECLARE
            ${declared.join(' ')}
          BEGIN
            CASE _order ->> 0
            WHEN 'iterate' THEN _returned := '[]'; ${routines.iterate ?? ''}
            WHEN 'initialize' THEN _returned := '[]'; ${routines.initialize ?? routines.iterate}
            WHEN 'expire' THEN
              SELECT ${given.join(', ') || 'NULL'} INTO _oldest; ${routines.expire ?? ''}
            WHEN 'clear' THEN ${each(
              (table) => `DELETE FROM ${table};`,
              tables.filter((table) => !shared.includes(table.name)),
            ).join(' ')}
            ELSE
              _kept := _returned; _returned := '[]'; ${routines.terminate ?? ''}
              _results := array_append(_results, CASE _returned WHEN '[]' THEN _kept ELSE _returned END);
              _returned := _kept;
            END CASE;
          END;
          _since := _since + 1;
          IF _since > ${ORDERS_PER_REWRITE} + _size THEN ${dump} ${load} END IF;
        END LOOP;
        ${dump}
        RETURN NEXT jsonb_build_object('tables', _tables, 'returned', _returned, 'results', _results);
      END LOOP;
    END`;
  return `${tables.map((table) => `CREATE TEMP TABLE ${identifier(table.name)} ${table.columns};`).join('\n')}
    CREATE FUNCTION pg_temp.argus_aggregate(_jobs jsonb) RETURNS SETOF jsonb LANGUAGE plpgsql AS ${literal(body)}`;
}

export class SqlRunner implements Runner<State> {
  readonly #jobs = new Map<State, Job>();
  readonly expire?: (state: State, row: Row) => void;

  /**
   * With `shared`, it applies what another has learnt in those tables: each row is a window of its own, and no change
   * is kept.
   */
  constructor(
    readonly definition: SqlAggregate,
    readonly shared?: readonly string[],
  ) {
    if (definition.routines.expire !== undefined)
      this.expire = (state, row) => this.#job(state).orders.push(['expire', ...row]);
  }

  #job(state: State): Job {
    const job = this.#jobs.get(state) ?? { orders: [], promised: [] };
    this.#jobs.set(state, job);
    return job;
  }

  initialize(): State {
    return { isStarted: false, tables: {}, returned: [] };
  }

  iterate(state: State, row: Row): void {
    this.#job(state).orders.push([state.isStarted ? 'iterate' : 'initialize', ...row]);
    state.isStarted = true;
  }

  terminate(state: State): Result {
    return state.isStarted || this.shared ? this.#promise(this.#job(state)) : null;
  }

  #promise({ orders, promised }: Job): Result {
    orders.push(['terminate']);
    return promised[promised.push(new Promised()) - 1] as unknown as Result;
  }

  apply(state: State, row: Row): Result {
    this.#job(state).orders.push(['clear'], ['initialize', ...row]);
    return this.terminate(state);
  }

  describe({ tables }: State): Record<string, string>[] {
    return Object.entries(tables).flatMap(([table, rows]) => rows.map((row) => ({ table, row })));
  }

  async settle(owner: Owner): Promise<void> {
    const jobs = [...this.#jobs];
    this.#jobs.clear();
    if (jobs.length === 0) return;
    const sent = JSON.stringify(jobs.map(([{ tables, returned }, { orders }]) => ({ tables, returned, orders })));
    const count = jobs.reduce((sum, [, { orders }]) => sum + orders.length, 0);
    const done = await owner.selectWithin<Omit<State, 'isStarted'> & { results: Returned[] }>(
      count,
      `SELECT pg_temp.argus_aggregate(${literal(sent)})`,
      setupSql(this.definition, this.shared ?? []),
    );
    jobs.forEach(([state, { promised }], i) => {
      const { results, ...after } = done[i];
      if (!this.shared) Object.assign(state, after);
      promised.forEach(
        (promise, at) =>
          (promise.value = this.definition.returnsTable ? results[at] : (results[at].at(-1)?.[0] ?? null)),
      );
    });
  }
}
