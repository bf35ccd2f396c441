// Runs the SQL of row patterns on one connection: directly, or through the gateway of a profile whose code is not ours
// to run.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type pg from 'pg';
import { literal } from '../../../../common/text.js';
import type { Row } from '../../../../patterns/automaton/sequence.js';
import { PatternError } from '../../../../patterns/core/errors.js';
import type { Formula } from '../../../../patterns/core/rule.js';
import type { Field } from '../../../../patterns/plan/input.js';
import { BIGINT } from '../../../../patterns/plan/operators.js';
import { heldSql, holdSql } from '../../../../rete/delta/held.js';
import { decodePage, type Page } from '../../../../values/rows.js';
import type { SqlType, Text } from '../../../../values/value.js';
import type { Client } from '../../../database/database.js';
import { type Allowance, conflictError, diagnose, overtime } from '../../../database/failures.js';
import type { Fairness, FindCulprits } from './fairness.js';
import { readPages } from './pages.js';

const AS_TEXT: pg.CustomTypesConfig = { getTypeParser: () => (text: string) => text };
/** The server ends a transaction that has been idle for ten times as long. */
const KEEP_ALIVE_MS = 1000;

/** The rows of the last statement that has columns, as text. */
async function lastRows(client: Client, text: string): Promise<Text[][]> {
  const results = [await client.query<Text[]>({ text, rowMode: 'array', types: AS_TEXT })].flat();
  return results.findLast(({ fields }) => fields.length > 0)?.rows ?? [];
}

/** `concat` prints a value as the protocol would, and calls no cast of the user's. */
function asOwner(profile: number, sql: string, width: number): string {
  const columns = Array.from({ length: width }, (_, i) => `c${i}`);
  const texts = columns.map(
    (column) => `CASE WHEN pg_catalog.num_nulls(_q.${column}) = 0 THEN pg_catalog.concat(_q.${column}) END`,
  );
  const query = `SELECT pg_catalog.to_jsonb(ARRAY[${texts.join(', ')}]) FROM (${sql}) AS _q (${columns.join(', ')})`;
  return `SELECT ${columns.map((_, i) => `r ->> ${i}`).join(', ')}
    FROM argus_private.run_as_owner(${profile}, ${literal(query)}) AS r`;
}

/** `before` are statements that share its transaction. */
export function select(
  client: Client,
  owner: number | undefined,
  sql: string,
  width: number,
  before = '',
): Promise<Text[][]> {
  return lastRows(client, before + (owner === undefined ? sql : asOwner(owner, sql, width)));
}

/** The types of an input's rows, in which a weight follows the fields. */
export function rowTypes(fields: readonly Field[]): SqlType[] {
  return [...fields.map(({ type }) => type), BIGINT];
}

/** It is used inside a transaction. */
export class PatternSession {
  /** Who has taken the most time. */
  slowest: () => number | undefined = () => undefined;
  /** Whose rules have a formula. */
  usersOf: (formula: Formula) => readonly number[] = () => [];
  /** Set while other members wait for the SQL that it runs for some. */
  fairness: Fairness | undefined;
  #held = 0;
  #spokeAt = Date.now();
  #excusedMs = 0;

  /** `owner` is the profile as whose owner to run. */
  constructor(
    readonly client: Client,
    readonly allowance: Allowance,
    readonly owner?: number,
    readonly isPointless = (): boolean => false,
  ) {}

  #own(sql: string, width: number): string {
    return this.owner === undefined ? sql : asOwner(this.owner, sql, width);
  }

  #run<T>(sql: string, send: (sql: string) => Promise<T>, findCulprits: FindCulprits): Promise<T> {
    return this.fairness ? this.fairness.run(sql, send, findCulprits) : send(sql);
  }

  /** Gives the rows of a SELECT that computes a formula, or the error that its values raised. */
  async attempt(sql: string, formula?: Formula): Promise<Text[] | Error> {
    await this.pause();
    const send = (text: string): Promise<Text[][]> =>
      lastRows(this.client, `SAVEPOINT asking; ${text}; RELEASE asking`);
    try {
      return (await this.#run(this.#own(sql, 1), send, () => (formula ? this.usersOf(formula) : []))).map(
        ([text]) => text,
      );
    } catch (error) {
      if (['passing', 'slow'].includes(diagnose(error).kind)) throw error;
      await this.client.query('ROLLBACK TO asking; RELEASE asking');
      return error as Error;
    }
  }

  /** Computes an array of matches, and returns SQL that gives it until the transaction ends. */
  async hold(matches: string, findCulprits: FindCulprits): Promise<string> {
    const array = { name: `matches_${this.#held++}`, type: 'argus_private.match[]' };
    await this.#run(`SELECT ${holdSql(array, matches)}`, (text) => this.client.query(text), findCulprits);
    return heldSql(array);
  }

  /** The rows of an input, each followed by its weight. `count` is their number, if known. */
  async *rawPages(sql: string, fields: readonly Field[], count = Infinity): AsyncGenerator<Page> {
    const types = rowTypes(fields);
    const run = (text: string): Promise<Text[][]> => lastRows(this.client, text);
    for await (const page of readPages(
      run,
      this.#own(sql, types.length),
      types,
      this.owner === undefined ? count : Infinity,
    )) {
      yield page;
      if (!page.isLast) await this.pause();
    }
  }

  /** As `rawPages`, with the values decoded. */
  async *pages(
    sql: string,
    fields: readonly Field[],
    count?: number,
  ): AsyncGenerator<{ rows: Row[]; isLast: boolean }> {
    for await (const page of this.rawPages(sql, fields, count))
      yield { rows: decodePage(page, rowTypes(fields)), isLast: page.isLast };
  }

  /** Takes some time that was no profile's fault out of the time limit. */
  excuse(milliseconds: number): void {
    this.#excusedMs += milliseconds;
  }

  async pause(): Promise<void> {
    if (Date.now() - this.allowance.started - this.#excusedMs > this.allowance.milliseconds)
      throw new PatternError(overtime(this.allowance), this.slowest());
    await nextTurn();
    if (Date.now() - this.#spokeAt < KEEP_ALIVE_MS) return;
    if (this.isPointless()) throw conflictError('it keeps being interrupted');
    await this.client.query('SELECT');
    this.#spokeAt = Date.now();
  }
}
