// Makes a profile's own conditions and outputs into templates.
import { remember } from '../../common/collections.js';
import { digest, literal, unqualified } from '../../common/text.js';
import type { Field } from '../analysis/scope.js';
import { spell } from '../delta/columns.js';
import { column, columnsOf, type Expr, keyOf, mentions, rewrite, sql } from '../expr/expr.js';
import { readable } from '../expr/print.js';
import { inOrder, mayRunUsersCode, safeFirst } from '../expr/safety.js';
import { templateOf } from '../expr/template.js';
import { mapLeaves } from '../index/formula.js';
import type { FeatureTemplate } from '../index/outline.js';
import type { Filter, Part, Production, Selection } from '../network/production.js';
import type { Compilation } from '../plan/compilation.js';
import { outlineConditions } from '../rules/predicate-index.js';
import { type Builder, type Lowered, placer, positionIn } from './builder.js';

/** A longer constant stays in its template, so that PostgreSQL parses it once and not for each candidate. */
const MAX_ARGUMENT_LENGTH = 200;
const MAX_FUNCTION_ARGUMENTS = 100;

const MAX_SHARED = 20_000;
const known = new Map<string, unknown>();

/** One copy of a value that many profiles have. It must never be changed. */
function shared<T>(value: T): T {
  if (known.size >= MAX_SHARED) known.clear();
  return remember(known, JSON.stringify(value), () => value) as T;
}

/** A jsonb array or object of any number of arguments. */
function built(kind: 'array' | 'object', values: readonly Expr[]): Expr {
  const rest = values.slice(MAX_FUNCTION_ARGUMENTS);
  const first = sql`jsonb_build_${kind}(${values.slice(0, MAX_FUNCTION_ARGUMENTS)})`;
  return rest.length > 0 ? sql`(${first} || ${built(kind, rest)})` : first;
}

export function keyArray(values: readonly Expr[]): Expr {
  return built('array', values);
}

export function rowJson(fields: readonly Field[]): Expr {
  return built(
    'object',
    fields.flatMap(({ name, value }) => [sql`${literal(name)}`, value]),
  );
}

/** Moves literals out of expressions, into the members' arguments. */
export class Arguments {
  /** `vectors[i][m]` is argument `i` of member `m`. */
  readonly vectors: (readonly string[])[] = [];
  readonly #types: string[] = [];
  readonly #indexes = new Map<string, number>();

  constructor(readonly c: Compilation) {}

  /** Constants are numbered by occurrence and not by value, so that a coincidence does not make a new template. */
  #extract(expr: Expr): Expr {
    return rewrite(expr, (part) => {
      if (part.kind !== 'param' && (part.kind !== 'constant' || part.value.length > MAX_ARGUMENT_LENGTH))
        return undefined;
      const add = (): number => this.vectors.push(this.c.valuesOf(part) ?? []) - 1;
      const index = part.kind === 'param' ? remember(this.#indexes, keyOf(part), add) : add();
      this.#types[index] = part.type;
      return { kind: 'param', type: part.type, index };
    });
  }

  selection(from: Lowered, written: readonly Expr[], outputs: readonly Expr[]): Selection {
    const place = placer([from]);
    const part = (extracted: Expr): Part => {
      const sql = templateOf(place(extracted), spell);
      return { id: digest(sql.map((piece) => (typeof piece === 'number' ? [piece, this.#types[piece]] : piece))), sql };
    };
    const feature = (expr: Expr): FeatureTemplate =>
      shared({ sql: templateOf(place(expr), spell), columns: columnsOf(place(expr)), isCostly: mayRunUsersCode(expr) });
    const conditions = safeFirst(written).map((condition) => this.#extract(condition));
    const outline = mapLeaves(outlineConditions(this.c, conditions), (term) =>
      shared({
        ...term,
        feature: feature(term.feature),
        folded: term.folded && feature(term.folded),
        operand: templateOf(term.operand, spell),
      }),
    );
    return {
      test: part(inOrder(conditions)),
      outputs: outputs.map((output) => shared(part(this.#extract(output)))),
      outline,
      types: this.#types,
      reads: columnsOf(...written, ...outputs).map((id) => positionIn(from, column(id))),
      shown: conditions.map((condition) => readable(place(condition), (at) => unqualified(from.node.labels[at]))),
    };
  }
}

export function lowerProduction(
  b: Builder,
  args: Arguments,
  root: Lowered,
  own: { readonly conditions: readonly Expr[]; readonly key: Expr; readonly data: Expr },
  filters: readonly Filter[] = [],
): Production {
  return {
    root: root.node.id,
    ...args.selection(root, own.conditions, [own.key, own.data]),
    filters,
    refresh: mentions(own.data, 'clock') ? b.memory(root, { keys: [] }, 'its output depends on the time') : undefined,
  };
}
