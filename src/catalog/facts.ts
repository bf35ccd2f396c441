import { takeTurns } from '../../common/event-loop.js';
import { literal } from '../../common/text.js';
import { PatternError } from '../../patterns/core/errors.js';
import { Inseparable, Unsupported } from '../../rete/core/errors.js';
import type { Facts } from '../../rete/core/facts.js';
import { type Client, type Context, transaction, valueOf } from '../database/database.js';
import { diagnose } from '../database/failures.js';
import { Catalog, type CatalogClient } from './catalog.js';

interface Question {
  readonly fetch: (client: CatalogClient) => Promise<unknown>;
  readonly answers: Map<string, unknown>;
}

/** Thrown through the compiler when it cannot go on without an answer. */
class Missing extends Error {}

/** Anything that is not built in has its schema's name before it. Our own aliases start with an underscore. */
const NAMES_A_SCHEMA = /(?<!\b_\w|\bpg_catalog)\.(?!\d)/;
const MAX_LASTING_ANSWERS = 20_000;
const MAX_PLANNING_MS = 60_000;
const QUESTION_TIME_LIMIT = '10s';

/** A fault in the compiler must cost one profile its speed, and not the engine its life. */
function refusalFor(error: Error): Error {
  if (error instanceof Unsupported || error instanceof Inseparable || error instanceof PatternError) return error;
  return error instanceof RangeError
    ? new Unsupported('nesting that is too deep')
    : new Unsupported(`a fault in the compiler (${error.message})`, { cause: error });
}

/**
 * The compiler's facts, cached.
 * `compile` runs a pure function again and again, until it has every answer that it asks for.
 */
export class KnownFacts implements Facts {
  readonly #answers = new Map<string, unknown>();
  readonly #open = new Map<string, Question>();
  readonly #catalog = new Catalog();

  /** `lasting` outlives this object. It takes the answers that no change to the database can alter. */
  constructor(
    readonly context: Context,
    readonly lasting = new Map<string, unknown>(),
  ) {}

  #ask<T>(question: string, fetch: (client: CatalogClient) => Promise<T>, lasts = false): T {
    const answers = lasts ? this.lasting : this.#answers;
    if (!answers.has(question)) {
      this.#open.set(question, { fetch, answers });
      throw new Missing(question);
    }
    const answer = answers.get(question);
    if (answer instanceof Unsupported) throw answer;
    return answer as T;
  }

  /** Lets the compiler go on with a guess, so that one run finds many questions. That run's result is thrown away. */
  #askLater<T>(question: string, fetch: (client: Client) => Promise<T>, guess: T): T {
    if (this.#answers.has(question)) return this.#ask(question, fetch);
    this.#open.set(question, { fetch, answers: this.#answers });
    return guess;
  }

  #evaluate<T>(client: Client, text: string): Promise<T | undefined> {
    const begin =
      `BEGIN READ ONLY; SET LOCAL statement_timeout = '${QUESTION_TIME_LIMIT}'; ` +
      `SET LOCAL TimeZone = ${literal(this.context.TimeZone)}`;
    return transaction(client, () => valueOf<T | null>(client, text), begin).then(
      (value) => value ?? undefined,
      (error: unknown) => (diagnose(error).kind === 'passing' ? Promise.reject(error as Error) : undefined),
    );
  }

  relation(name: string): ReturnType<Facts['relation']> {
    return this.#ask(`relation ${name}`, (client) => this.#catalog.relation(client, name));
  }

  functionKind(schema: string, name: string): ReturnType<Facts['functionKind']> {
    return this.#ask(
      JSON.stringify(['function', schema, name]),
      (client) => this.#catalog.functionKind(client, schema, name),
      schema === 'pg_catalog',
    );
  }

  describe(select: string): ReturnType<Facts['describe']> {
    return this.#ask(
      `describe ${select}`,
      (client) => this.#catalog.describe(client, select),
      !NAMES_A_SCHEMA.test(select),
    );
  }

  value(select: string): string | undefined {
    return this.#askLater(
      `value ${select}`,
      (client) => this.#evaluate<string>(client, `SELECT CAST((${select}) AS text)`),
      undefined,
    );
  }

  rows(select: string): number {
    const estimate = async (client: Client): Promise<number> =>
      (await this.#evaluate<{ Plan: { 'Plan Rows': number } }[]>(client, `EXPLAIN (FORMAT JSON) ${select}`))?.[0].Plan[
        'Plan Rows'
      ] ?? 1;
    return this.#askLater(`rows ${select}`, estimate, 1);
  }

  async compile<T>(client: CatalogClient, pure: (facts: Facts) => T): Promise<T> {
    if (this.lasting.size > MAX_LASTING_ANSWERS) this.lasting.clear();
    for (const deadline = Date.now() + MAX_PLANNING_MS; Date.now() < deadline;) {
      await takeTurns();
      this.#open.clear();
      try {
        const result = pure(this);
        if (this.#open.size === 0) return result;
      } catch (error) {
        if (this.#open.size === 0) throw refusalFor(error as Error);
      }
      for (const [question, { fetch, answers }] of [...this.#open]) {
        answers.set(
          question,
          await fetch(client).catch((cause: unknown) => {
            if (diagnose(cause).kind === 'passing') throw cause;
            return new Unsupported(`an expression that cannot be planned on its own (${(cause as Error).message})`);
          }),
        );
      }
    }
    throw new Unsupported(`a query that takes more than ${MAX_PLANNING_MS / 1000} s to plan`);
  }
}
