// Paths by walking a tree. Each construct is its text beside its meaning; PostgreSQL's xpath() checks those that XPath
// has.
import type { Row } from './reference-values.js';

export interface Node {
  token: Row;
  parent?: Node;
  /** Attributes, then elements and text. */
  children: Node[];
}

export interface Path {
  text: string;
  from(nodes: Node[]): Node[];
}

export interface Predicate {
  text: string;
  holds(node: Node): boolean;
}

/** The node above the top-level elements, which are siblings, as the items of a JSON array must be. */
export function rootOf(tokens: Row[]): Node {
  const root: Node = { token: {}, children: [] };
  let parent = root;
  for (const token of tokens) {
    const node: Node = { token, parent, children: [] };
    if (token.type !== 'close') parent.children.push(node);
    parent = token.type === 'open' ? node : token.type === 'close' ? parent.parent! : parent;
  }
  return root;
}

const below = (node: Node): Node[] => node.children.flatMap((child) => [child, ...below(child)]);
const following = (node: Node) =>
  node.token.type === 'attr' ? [] : (node.parent?.children.slice(node.parent.children.indexOf(node) + 1) ?? []);

const AXES = {
  '/': (node: Node) => node.children,
  '//': below,
  '/following-sibling::': following,
  '/next-sibling::': (node: Node) =>
    following(node)
      .filter(({ token }) => token.type === 'open')
      .slice(0, 1),
};
export type Axis = keyof typeof AXES;

export function step(axis: Axis, test: string, predicates: Predicate[] = []): Path {
  const [type, name] =
    test === 'text()' ? ['text', '*'] : test.startsWith('@') ? ['attr', test.slice(1)] : ['open', test];
  const passes = (node: Node) =>
    node.token.type === type &&
    (name === '*' || node.token.token === name) &&
    predicates.every(({ holds }) => holds(node));
  return {
    text: axis + test + predicates.map(({ text }) => `[${text}]`).join(''),
    from: (nodes) => [...new Set(nodes.flatMap(AXES[axis]))].filter(passes),
  };
}

export function chain(paths: Path[]): Path {
  return {
    text: paths.map(({ text }) => text).join(''),
    from: (nodes) => paths.reduce((found, path) => path.from(found), nodes),
  };
}

export function kleene(path: Path, quantifier: '*' | '+'): Path {
  return {
    text: `(${path.text})${quantifier}`,
    from(nodes) {
      const reached = new Set(quantifier === '*' ? nodes : path.from(nodes));
      for (const node of reached) for (const next of path.from([node])) reached.add(next);
      return [...reached];
    },
  };
}

const relative = ({ text }: Path) => (text.startsWith('//') ? `.${text}` : text.slice(1));

export const exists = (path: Path): Predicate => ({
  text: relative(path),
  holds: (node) => path.from([node]).length > 0,
});
export const negate = (inner: Predicate): Predicate => ({
  text: `not(${inner.text})`,
  holds: (node) => !inner.holds(node),
});

export function join(left: Predicate, operator: 'and' | 'or', right: Predicate): Predicate {
  return {
    text: `(${left.text} ${operator} ${right.text})`,
    holds: (node) => [left, right][operator === 'and' ? 'every' : 'some'](({ holds }) => holds(node)),
  };
}

export const COMPARISONS = ['=', '=', '!=', '<', '<=', '>', '>='] as const;

export function compare(path: Path, operator: (typeof COMPARISONS)[number], constant: string | number): Predicate {
  const passes = ({ token, children }: Node) => {
    const text =
      token.type === 'open' ? children.find((child) => child.token.type === 'text')!.token.value : token.value;
    const [a, b] = [Number(text), Number(constant)];
    const equal = typeof constant === 'string' ? text === constant : a === b;
    return { '=': equal, '!=': !equal, '<': a < b, '<=': a <= b, '>': a > b, '>=': a >= b }[operator];
  };
  return {
    text: `${relative(path)} ${operator} ${JSON.stringify(constant)}`,
    holds: (node) => path.from([node]).some(passes),
  };
}
