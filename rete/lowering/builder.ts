// The bookkeeping of lowering: positions for logical columns, ids for nodes, and memories.
import { required, sortBy } from '../../common/collections.js';
import { digest, unqualified } from '../../common/text.js';
import { Unsupported } from '../core/errors.js';
import { FLOAT } from '../core/types.js';
import { canonical } from '../expr/comparison.js';
import { column, columnsOf, constant, type Expr, keyOf, rewrite, uniqueExprs } from '../expr/expr.js';
import { hashOf, type Typed } from '../expr/index-keys.js';
import { type Access, sidesOf } from '../network/access.js';
import { type Memory, type Node, OWN, type Probe, reference, type SelectNode } from '../network/node.js';
import type { Compilation } from '../plan/compilation.js';
import { outputsOf, type Plan } from '../plan/plan.js';

/** A node, and the logical expression that each of its columns holds. */
export interface Lowered {
  readonly node: Node;
  readonly holds: readonly Expr[];
}

type Fields = 'id' | 'inputs' | 'columns' | 'labels' | 'still' | 'rows' | 'key';
export type Body<N extends Node = Node> = N extends Node ? Omit<N, Fields> : never;

export interface Index {
  readonly keys: readonly Typed[];
  /** In place of the usual hash of the keys. */
  readonly hash?: Expr;
  readonly coordinate?: Expr;
  /** What the coordinate measures. */
  readonly along?: Expr;
  readonly where?: readonly Expr[];
}

/** These say how a node is evaluated and not what it computes, so they are no part of its id. */
const STRATEGY = ['paths', 'memory', 'forward', 'backward', 'presorted', 'mover'];
const MAX_NODES = 300;

/** Rewrites logical expressions over a node's inputs and its own columns. */
export function placer(inputs: readonly Lowered[], own: readonly number[] = []): (expr: Expr) => Expr {
  const places = new Map<string, Expr>(own.map((id, position) => [keyOf(column(id)), reference(OWN, position)]));
  inputs.forEach(({ holds }, input) =>
    holds.forEach((held, position) => places.set(keyOf(held), reference(input, position))),
  );
  return (expr) =>
    canonical(
      rewrite(expr, (part) => {
        const place = columnsOf(part).length > 0 ? places.get(keyOf(part)) : undefined;
        return part.kind === 'column' ? required(place, `column ${part.id}`) : place;
      }),
    );
}

export function positionIn({ holds }: Lowered, expr: Expr): number {
  return holds.findIndex((held) => keyOf(held) === keyOf(expr));
}

/** The columns of `plan` that some expressions read. */
export function demand(plan: Plan, exprs: readonly Expr[]): Expr[] {
  return columnsOf(...exprs)
    .filter((id) => outputsOf(plan).has(id))
    .map(column);
}

/** Only these operators give each row of their first input at most once, or a match once for each tag. */
function keptKey(body: Body, inputs: readonly Lowered[], holds: readonly Expr[]): number[] | undefined {
  const { op } = body;
  if (!(/^(crossing|gate|expiry|match)$/.test(op) || (op === 'select' && inputs.length === 1))) return undefined;
  const held = holds.map(keyOf);
  const key = inputs[0].node.key?.map((at) => held.indexOf(keyOf(inputs[0].holds[at])));
  if (!key || key.includes(-1)) return undefined;
  return body.op === 'match' ? [...key, body.keeps.length] : key;
}

export class Builder {
  readonly nodes = new Map<string, Node>();
  /** Each match by its name, with the input that its filters read. */
  readonly matches = new Map<string, { readonly node: string; readonly input: Lowered }>();

  /**
   * `salt` keeps nodes apart from other groups' when sharing is off.
   * `stored` are the filters that the network already keeps.
   */
  constructor(
    readonly c: Compilation,
    readonly lower: (plan: Plan, wanted: readonly Expr[]) => Lowered,
    readonly stored: readonly SelectNode[],
    readonly salt: string,
  ) {}

  add(body: Body, inputs: readonly Lowered[], holds: readonly Expr[], rows: number): Lowered {
    const columns = holds.map((held) => this.c.typeOf(held));
    const unfit = columns.find(({ origin }) => origin === 'pseudo');
    if (unfit) throw new Unsupported(`a column of type ${unfit.name} between query levels`);
    const ids = inputs.map(({ node }) => node.id);
    const meaning = JSON.stringify(body, (name, value: unknown) => (STRATEGY.includes(name) ? undefined : value));
    const id = digest([meaning, ids, columns, this.salt]);
    const still = body.op !== 'source' && body.op !== 'clock' && inputs.every(({ node }) => node.still);
    return this.adopt(
      {
        ...body,
        id,
        key: keptKey(body, inputs, holds),
        inputs: ids,
        columns,
        labels: holds.map((held) => this.c.show(held)),
        rows,
        still,
      },
      holds,
    );
  }

  adopt(node: Node, holds: readonly Expr[]): Lowered {
    if (this.nodes.size >= MAX_NODES) throw new Unsupported(`a plan of more than ${MAX_NODES} operators`);
    if (!this.nodes.has(node.id)) this.nodes.set(node.id, node);
    return { node, holds };
  }

  /** The wanted expressions in an order that does not depend on how the query was written. */
  outputs(wanted: readonly Expr[], place: (expr: Expr) => Expr): { holds: Expr[]; outputs: Expr[] } {
    const holds = sortBy(uniqueExprs(wanted), (expr) => keyOf(place(expr)));
    return { holds, outputs: holds.map(place) };
  }

  memory(of: Lowered, { keys, hash, coordinate, along, where = [] }: Index, reason: string, expiry?: unknown): Memory {
    const place = placer([of]);
    const index = {
      node: of.node.id,
      where: where.map(place),
      hash: place(hash ?? hashOf(keys)),
      coordinate: coordinate ? place(coordinate) : constant(0, FLOAT),
    };
    const by = [...keys.map(({ value }) => value), ...(along ? [along] : [])].map((value) =>
      unqualified(this.c.show(value)),
    );
    return {
      ...index,
      id: digest([index, expiry]),
      expires: expiry !== undefined,
      reason: by.length > 0 ? `${reason}, by (${by.join(', ')})` : reason,
    };
  }

  /** A search of input `input`, with `index` overriding what the access path would store. */
  probe(
    inputs: readonly Lowered[],
    input: number,
    { keys, band, guards }: Access,
    reason: string | undefined,
    index: Partial<Index> = {},
  ): Probe {
    const place = placer(inputs);
    const stored = reason !== undefined && inputs[input].node.op !== 'clock';
    return {
      input,
      memory: stored
        ? this.memory(
            inputs[input],
            { keys: sidesOf(keys, 'own'), coordinate: band?.coordinate, along: band?.value, ...index },
            reason,
          )
        : undefined,
      guards: guards.map(place),
      hash: place(hashOf(sidesOf(keys, 'other'))),
      ownHash: stored ? undefined : place(hashOf(sidesOf(keys, 'own'))),
      low: band?.low && place(band.low),
      high: band?.high && place(band.high),
    };
  }
}
