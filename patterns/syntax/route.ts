// Builds the pattern for a path through a token table, a step at a time.
// It ends on the first token of each node that the path selects.
import { type Condition, constant, type Expr, native, type Pattern, type Search, tokenIs } from '../core/rule.js';

/** What the last token taken was the first of. */
export type Kind = 'document' | 'open' | 'attr' | 'text';
export type Axis = 'child' | 'descendant' | 'following-sibling' | 'next-sibling';

export const all = (...args: Expr[]): Expr => ({ op: 'and', args });
export const not = (test: Expr): Expr => native('not', test);
export const sequence = (...items: Pattern[]): Pattern => ({ kind: 'sequence', items });
export const repeat = (body: Pattern, min = 0, max: number | null = null): Pattern => ({
  kind: 'repeat',
  body,
  min,
  max,
  greedy: true,
});

/** A path so far. */
export class Route {
  readonly conditions: Condition[] = [];
  readonly elements: string[] = [];
  items: Pattern[] = [];

  constructor(public kind: Kind) {}

  get search(): Search {
    return { pattern: sequence(...this.items), conditions: this.conditions, elements: this.elements };
  }

  /** Of a route from the current node: `value` at the first node that it selects and that passes `test`. */
  first(value: Expr, test = constant(true)): Expr {
    if (this.items.length === 0) return { op: 'guard', args: [test, value] };
    return { op: 'ahead', search: { ...this.search, conditions: [...this.conditions, { anchor: null, test }] }, value };
  }

  any(test: Expr): Expr {
    return native('coalesce', this.first(constant(true), test), constant(false));
  }

  token(test: Expr): Pattern {
    const name = `T${this.conditions.length}`;
    this.conditions.push({ anchor: { names: [name], inside: [] }, test });
    return { kind: 'variable', name };
  }

  /** One whole node that passes a test. */
  node(test: Expr = constant(true)): Pattern {
    this.elements.push(`T${this.conditions.length}`);
    return {
      kind: 'choice',
      items: [this.token(test), this.token(all(not(tokenIs('type', 'open')), not(tokenIs('type', 'close')), test))],
    };
  }

  /** Goes on to the nodes that pass `test`, or to the one of them at `position`. */
  step(axis: Axis, kind: Kind, test: Expr, position?: number): void {
    const isSibling = axis.endsWith('sibling');
    if (isSibling ? this.kind === 'attr' || this.kind === 'document' : this.kind === 'attr' || this.kind === 'text')
      this.items.push(this.token(constant(false)));
    if (isSibling && this.kind === 'open') this.items.push(repeat(this.node()), this.token(tokenIs('type', 'close')));
    if (axis === 'descendant') this.descend();
    if (axis === 'next-sibling')
      this.items.push(
        repeat(this.token(all(tokenIs('type', 'text'), constant(kind === 'open')))),
        ...((position ?? 1) > 1 ? [this.token(constant(false))] : []),
      );
    else if (position === undefined) this.items.push(repeat(this.node()));
    else
      this.items.push(
        repeat(sequence(repeat(this.node(not(test))), this.node(test)), position - 1, position - 1),
        repeat(this.node(not(test))),
      );
    this.items.push(this.token(test));
    this.kind = kind;
  }

  /** Goes on to just inside this element, or any below it. */
  descend(): void {
    if (this.kind !== 'attr' && this.kind !== 'text')
      this.items.push(repeat(sequence(repeat(this.node()), this.token(tokenIs('type', 'open')))));
  }
}
