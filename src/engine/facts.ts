import { Inseparable, Unsupported } from '../../rete/errors.js';
import type { Facts } from '../../rete/facts.js';
import { literal } from '../../rete/text.js';
import { Catalog } from './catalog.js';
import { type Client, type Context, transaction, valueOf } from './database.js';
import { diagnose } from './failures.js';

/** Thrown through the compiler when it asks something that has yet to be looked up. */
class Missing extends Error {
  constructor(readonly question: string, readonly fetch: (client: Client) => Promise<unknown>, readonly answers: Map<string, unknown>) {
    super(question);
  }
}

/** Anything that is not built in has its schema's name before it. Our own aliases start with an underscore. */
const NAMES_A_SCHEMA = /(?<!\b_\w|\bpg_catalog)\.(?!\d)/;
const MAX_LASTING_ANSWERS = 20_000;
const MAX_QUESTIONS = 5000;
const QUESTION_TIME_LIMIT = '10s';

/** The compiler's facts, cached. `compile` runs a pure function again and again, fetching one more answer each time. */
export class KnownFacts implements Facts {
  readonly #answers = new Map<string, unknown>();
  readonly #catalog = new Catalog();

  /** `lasting` outlives this object. It takes the answers that no change to the database can alter. */
  constructor(readonly context: Context, readonly lasting = new Map<string, unknown>()) {}

  #ask<T>(question: string, fetch: (client: Client) => Promise<T>, lasts = false): T {
    const answers = lasts ? this.lasting : this.#answers;
    if (!answers.has(question)) throw new Missing(question, fetch, answers);
    const answer = answers.get(question);
    if (answer instanceof Unsupported) throw answer;
    return answer as T;
  }

  #evaluate<T>(client: Client, text: string): Promise<T | undefined> {
    const begin = `BEGIN READ ONLY; SET LOCAL statement_timeout = '${QUESTION_TIME_LIMIT}'; SET LOCAL TimeZone = ${literal(this.context.TimeZone)}`;
    return transaction(client, () => valueOf<T | null>(client, text), begin).then(
      (value) => value ?? undefined,
      (error: unknown) => (diagnose(error).kind === 'passing' ? Promise.reject(error as Error) : undefined),
    );
  }

  relation(name: string): ReturnType<Facts['relation']> {
    return this.#ask(`relation ${name}`, (client) => this.#catalog.relation(client, name));
  }

  functionKind(schema: string, name: string): ReturnType<Facts['functionKind']> {
    return this.#ask(JSON.stringify(['function', schema, name]), (client) => this.#catalog.functionKind(client, schema, name), schema === 'pg_catalog');
  }

  describe(select: string): ReturnType<Facts['describe']> {
    return this.#ask(`describe ${select}`, (client) => this.#catalog.describe(client, select), !NAMES_A_SCHEMA.test(select));
  }

  value(select: string): string | undefined {
    return this.#ask(`value ${select}`, (client) => this.#evaluate<string>(client, `SELECT CAST((${select}) AS text)`));
  }

  rows(select: string): number {
    return this.#ask(`rows ${select}`, async (client) => (await this.#evaluate<{ Plan: { 'Plan Rows': number } }[]>(client, `EXPLAIN (FORMAT JSON) ${select}`))?.[0].Plan['Plan Rows'] ?? 1);
  }

  async compile<T>(client: Client, pure: (facts: Facts) => T): Promise<T> {
    if (this.lasting.size > MAX_LASTING_ANSWERS) this.lasting.clear();
    for (let asked = 0; asked < MAX_QUESTIONS; asked++) {
      try {
        return pure(this);
      } catch (error) {
        if (error instanceof RangeError) throw new Unsupported('nesting that is too deep');
        if (error instanceof Unsupported || error instanceof Inseparable) throw error;
        // A fault in the compiler must cost one profile its speed, and not the engine its life.
        if (!(error instanceof Missing)) throw new Unsupported(`a fault in the compiler (${(error as Error).message})`, { cause: error });
        error.answers.set(error.question, await error.fetch(client).catch((cause: unknown) => {
          if (diagnose(cause).kind === 'passing') throw cause;
          return new Unsupported(`an expression that cannot be planned on its own (${(cause as Error).message})`);
        }));
      }
    }
    throw new Unsupported(`more than ${MAX_QUESTIONS} distinct expressions`);
  }
}
