// The syntax of path queries. A predicate becomes a search that looks ahead from the first token of its node.
import { SyntaxFault } from '../core/errors.js';
import { constant, type Expr, native, type Search, tokenIs } from '../core/rule.js';
import { MAX_DEPTH } from './cursor.js';
import { MAX_REPEAT } from './pattern.js';
import { all, type Axis, type Kind, not, repeat, Route, sequence } from './route.js';

const NAME = /[\p{L}_][\p{L}\p{N}\p{M}_.-]*(?::(?!:)[\p{L}\p{N}\p{M}_.-]+)?/uy;
const OPERATOR = /!=|<=|>=|[=<>]/;
const CONTENT: Expr = { op: 'content' };
const FLIPPED: Readonly<Record<string, string>> = { '<': '>', '<=': '>=', '>': '<', '>=': '<=' };

const compare = (operator: string, text: Expr, literal: Expr): Expr =>
  native(`path ${operator === '!=' ? '<>' : operator}`, text, literal);

class Parser {
  #at = 0;
  #depth = 0;

  /** The path is `text`, which starts at `base` in `query`. */
  constructor(
    readonly text: string,
    readonly query: string,
    readonly base: number,
  ) {}

  #fault(complaint: string): SyntaxFault {
    return new SyntaxFault(
      complaint,
      this.query,
      this.base + this.text.slice(0, this.#at).replaceAll("'", this.query[this.base - 1] === "'" ? "''" : "'").length,
    );
  }

  #match(form: RegExp): RegExpExecArray | undefined {
    while (/\s/.test(this.text.charAt(this.#at))) this.#at++;
    const sticky = new RegExp(form.source, 'uy');
    sticky.lastIndex = this.#at;
    const found = sticky.exec(this.text) ?? undefined;
    this.#at += found?.[0].length ?? 0;
    return found;
  }

  #expect(form: RegExp, wanted: string): RegExpExecArray {
    const found = this.#match(form);
    if (!found)
      throw this.#fault(
        `expected ${wanted} in the path, ` +
          `but ${this.#at < this.text.length ? `found "${this.text.slice(this.#at, this.#at + 20)}"` : 'it ends'}`,
      );
    return found;
  }

  #enclosed<T>(closing: ')' | ']', parse: () => T): T {
    if (++this.#depth > MAX_DEPTH / 4)
      throw this.#fault(`the path is nested more than ${MAX_DEPTH / 4} deep; simplify it`);
    const result = parse();
    this.#expect(closing === ')' ? /\)/ : /\]/, `"${closing}"`);
    this.#depth--;
    return result;
  }

  whole(): Search {
    const route = new Route('document');
    route.items.push({ kind: 'start' });
    this.#path(route);
    if (route.kind === 'document') throw this.#fault('the path selects no node; add a step, as in //name');
    this.#expect(/$/, '"/" or "["');
    return route.search;
  }

  #path(route: Route): void {
    if (!this.#match(/(?=[/(])/) && !this.#match(/\.(?![.\d])/)) this.#step(route);
    for (let found = this.#match(/\/\/?(?!\s*\()|\/?\s*\(/); found; found = this.#match(/\/\/?(?!\s*\()|\/?\s*\(/)) {
      if (found[0].endsWith('(')) {
        this.#kleene(route);
      } else {
        if (found[0] === '//') route.descend();
        this.#step(route);
      }
    }
  }

  #kleene(route: Route): void {
    const [before, kind] = [route.items, route.kind];
    route.items = [];
    this.#enclosed(')', () => this.#path(route));
    const sign = this.#match(/[*+?]/)?.[0];
    if (sign && (kind === 'attr' || kind === 'text' || route.kind !== 'open'))
      throw this.#fault('a repeated group must go from elements to elements');
    const body = sequence(...route.items);
    route.items = [...before, sign ? repeat(body, sign === '+' ? 1 : 0, sign === '?' ? 1 : null) : body];
  }

  #step(route: Route): void {
    const axis = (this.#match(/(child|descendant|following-sibling|next-sibling)\s*::/)?.[1] ?? 'child') as Axis;
    const kind = this.#match(/@|attribute\s*::/) ? 'attr' : this.#match(/text\s*\(\s*\)/) ? 'text' : 'open';
    const name = kind === 'text' || this.#match(/\*/) ? undefined : this.#expect(NAME, 'a name, "*", "@" or text()')[0];
    if (this.#match(/(?=::|\()(?!\(\s*\/)/))
      throw this.#fault(
        `"${name}" is not supported; the axes are child, descendant, following-sibling and next-sibling`,
      );
    let test = all(tokenIs('type', kind), ...(name === undefined ? [] : [tokenIs('token', name)]));
    const later: Expr[] = [];
    let position: number | undefined;
    while (this.#match(/\[/)) {
      const number = this.#match(/(\d+|last\s*\(\s*\))\s*\]/)?.[1];
      if (
        number !== undefined &&
        (axis === 'descendant' || position !== undefined || Number(number) > MAX_REPEAT / 100)
      )
        throw this.#fault(`a step may have one position, of at most ${MAX_REPEAT / 100}, and not with descendant::`);
      const predicate =
        number === undefined
          ? this.#enclosed(']', () => this.#or(kind))
          : /^\d/.test(number)
            ? constant(Number(number) > 0)
            : this.#isLast(kind, test);
      if (position === undefined) test = all(test, predicate);
      else later.push(predicate);
      if (/^\d/.test(number ?? '')) position = Math.max(1, Number(number));
    }
    route.step(axis, kind, test, position);
    const { anchor } = route.conditions[route.conditions.length - 1];
    route.conditions.push(...later.map((each) => ({ anchor, test: each })));
  }

  #isLast(kind: Kind, test: Expr): Expr {
    const route = new Route(kind === 'attr' ? 'text' : kind);
    route.step('following-sibling', kind, test);
    return not(route.any(constant(true)));
  }

  #or(kind: Kind): Expr {
    const args: Expr[] = [];
    do {
      const tests = [this.#test(kind)];
      while (this.#match(/and\b/)) tests.push(this.#test(kind));
      args.push(all(...tests));
    } while (this.#match(/or\b/));
    return { op: 'or', args };
  }

  #literal(): Expr {
    const [text] = this.#expect(/"[^"]*"|'[^']*'|-?(?:\d+\.?\d*|\.\d+)/, 'a string or a number');
    return constant(/^["']/.test(text) ? text.slice(1, -1) : Number(text));
  }

  #relative(kind: Kind): Route {
    if (this.#match(/(?=\/)/))
      throw this.#fault('a path inside a predicate starts at the current node; write ./ or .// instead');
    const route = new Route(kind);
    if (!this.#match(/(?=\))/)) this.#path(route);
    return route;
  }

  /** The text of the first node that a path selects. */
  #text(kind: Kind): Expr {
    if (this.#match(/normalize-space\s*\(/))
      return native(
        'normalize-space',
        this.#enclosed(')', () => this.#text(kind)),
      );
    return native('coalesce', this.#relative(kind).first(CONTENT), constant(''));
  }

  /** One side of a comparison, as a function from a test of text to whether any of its nodes passes. */
  #operand(kind: Kind): (test?: (text: Expr) => Expr) => Expr {
    if (this.#match(/(?=normalize-space\s*\()/)) {
      const text = this.#text(kind);
      return (test) => test?.(text) ?? native('path <>', text, constant(''));
    }
    const route = this.#relative(kind);
    return (test) => route.any(test?.(CONTENT) ?? constant(true));
  }

  #test(kind: Kind): Expr {
    if (this.#match(/not\s*\(/)) return not(this.#enclosed(')', () => this.#or(kind)));
    if (this.#match(/\((?!\s*\/)/)) return this.#enclosed(')', () => this.#or(kind));
    const call = this.#match(/(contains|starts-with)\s*\(/)?.[1];
    if (call) {
      return this.#enclosed(')', () => {
        const text = this.#text(kind);
        this.#expect(/,/, '","');
        return native(call, text, this.#literal());
      });
    }
    if (this.#match(/(?=["']|-?\.?\d)/)) {
      const [left, operator] = [this.#literal(), this.#expect(OPERATOR, 'a comparison')[0]];
      return this.#operand(kind)((text) => compare(FLIPPED[operator] ?? operator, text, left));
    }
    const operand = this.#operand(kind);
    const operator = this.#match(OPERATOR)?.[0];
    return operand(operator ? (text) => compare(operator, text, this.#literal()) : undefined);
  }
}

export function parsePath(text: string, query: string, base: number): Search {
  return new Parser(text, query, base).whole();
}
