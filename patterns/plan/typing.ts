// Asks PostgreSQL for the types of a pattern's expressions, and the values of its constants.
import type { Node } from '@pgsql/types';
import { remember } from '../../common/collections.js';
import { deparse } from '../../rete/analysis/syntax.js';
import { decoder, type SqlType, TEXT, type Text, transport, type Value } from '../../values/value.js';

/** Runs a SELECT of `width` columns with no more rights than the profile's owner has. */
export type Select = (sql: string, width: number) => Promise<Text[][]>;

const AT_ONCE = 500;

/** COALESCE strips a domain, whose constraints a NULL might break. */
const describe = (column: string): string => `(
  SELECT pg_catalog.json_build_object('name', pg_catalog.format_type(t.oid, -1), 'isEnum', t.typtype = 'e',
    'collation', CASE WHEN t.typcollation <> 0
      THEN NULLIF(pg_catalog.pg_collation_for(CAST(${column} AS pg_catalog.text)), '"default"') END)
  FROM pg_catalog.pg_type t WHERE t.oid = pg_catalog.pg_typeof(COALESCE(${column}, NULL)))`;

async function inBatches(
  items: readonly string[],
  select: (some: readonly string[]) => Promise<Text[][]>,
): Promise<Text[]> {
  const answers: Text[] = [];
  for (let at = 0; at < items.length; at += AT_ONCE) answers.push(...(await select(items.slice(at, at + AT_ONCE)))[0]);
  return answers;
}

/** Answers with guesses until it has learnt, so that one run of the planner finds all its questions. */
export class Typing {
  readonly #types = new Map<string, SqlType>();
  readonly #values = new Map<string, Value>();
  readonly #untyped = new Set<string>();
  readonly #unknown = new Set<string>();
  readonly #texts = new WeakMap<Node, string>();

  #text(node: Node): string {
    return remember(this.#texts, node, () => deparse(node));
  }

  typeOf(node: Node): SqlType {
    const text = this.#text(node);
    if (!this.#types.has(text)) this.#untyped.add(text);
    return this.#types.get(text) ?? TEXT;
  }

  valueOf(node: Node): Value {
    this.typeOf(node);
    const text = this.#text(node);
    if (!this.#values.has(text)) this.#unknown.add(text);
    return this.#values.get(text) ?? null;
  }

  /** Runs `plan` until it asks nothing new. `from` is the input that the expressions are over, and is not read. */
  async settle<T>(select: Select, from: string, plan: () => T): Promise<T> {
    for (;;) {
      for (const questions of [this.#untyped, this.#unknown]) questions.clear();
      const result = plan();
      const [untyped, unknown] = [[...this.#untyped], [...this.#unknown]];
      const types = await inBatches(untyped, (some) =>
        select(
          `SELECT ${some.map((_, i) => describe(`_d.c${i}`)).join(', ')}
        FROM (SELECT) AS _o LEFT JOIN (
          SELECT ${some.map((text, i) => `${text} AS c${i}`).join(', ')} FROM ${from} LIMIT 0) AS _d ON true`,
          some.length,
        ),
      );
      for (const [i, text] of untyped.entries()) {
        const { name, collation, isEnum } = JSON.parse(types[i] ?? '') as SqlType;
        this.#types.set(text, { name, ...(collation && { collation }), ...(isEnum && { isEnum }) });
      }
      // A constant is computed only once the types show that it is wanted.
      if (untyped.length > 0) continue;
      if (unknown.length === 0) return result;
      await this.#compute(select, unknown);
    }
  }

  async #compute(select: Select, texts: readonly string[]): Promise<void> {
    const typeOf = (text: string): SqlType => this.#types.get(text) ?? TEXT;
    const values = await inBatches(texts, (some) =>
      select(`SELECT ${some.map((text) => transport(`(${text})`, typeOf(text))).join(', ')}`, some.length),
    );
    for (const [i, text] of texts.entries())
      this.#values.set(text, values[i] === null ? null : decoder(typeOf(text))(values[i]));
  }
}
