// Moment's closed enumeration tree (Chi, Wang, Yu and Muntz, 2004). A node's children extend it by one later item.
// There are four kinds:
// - an infrequent gateway, which is only a count in its parent;
// - an unpromising gateway, whose baskets all share an earlier item, so that nothing below it is closed;
// - an intermediate node, which has a child with the same count;
// - a closed node.
// Most baskets change no node's kind, and only counts move.
// Where one does, only that node's subtree is built or dropped.
import { dropOldest, lengthOf, type Queue } from '../core/queue.js';
import { type Counted, isSubset, type Items, MOST_ITEMSETS } from './itemset.js';

export interface Basket {
  readonly id: number;
  readonly items: Items;
}

interface Node {
  readonly items: Items;
  count: number;
  /** The paper's tid_sum: itemsets with the same baskets have the same one. */
  idSum: number;
  closed: boolean;
  /** Null in an unpromising gateway. */
  children: Map<string, Node | number> | null;
  /** The children that are nodes, which are few beside the gateways. */
  frequent: Node[];
}

export interface ClosedTree {
  readonly least: number;
  readonly root: Node;
  /** The closed nodes, by `idSum`. */
  readonly closed: Map<number, Node[]>;
  /**
   * By item, oldest first, which is the order in which they leave.
   * This stands in for the paper's FP-tree, which serves only to find an itemset's baskets.
   */
  readonly holders: Map<string, Queue<Basket>>;
  /** A node counts 1. A tree that passes the limit is left unfinished, and must be dropped. */
  size: number;
}

/** What an infrequent gateway adds to the size, and each item of a node. A power of two, so that sums are exact. */
const SLIGHT = 1 / 16;
const sizeOf = (child: Node | number): number =>
  typeof child === 'number' ? SLIGHT * Math.sign(child) : 1 + (child.items.length >> 4);
/** Keeps sums among the small integers, which are the fastest keys. */
const ID_MASK = 2 ** 30 - 1;

export const isTooLarge = (tree: ClosedTree): boolean => tree.size > MOST_ITEMSETS;

function setClosed(tree: ClosedTree, node: Node, closed: boolean): void {
  if (node.closed === closed) return;
  node.closed = closed;
  const alike = tree.closed.get(node.idSum);
  if (!alike) tree.closed.set(node.idSum, [node]);
  else if (closed) alike.push(node);
  else if (alike.length === 1) tree.closed.delete(node.idSum);
  else alike.splice(alike.indexOf(node), 1);
}

/**
 * The paper's leftcheck. It relies on the nodes to the left being up to date, so the tree is always walked in order.
 */
function isUnpromising(tree: ClosedTree, { items, count, idSum }: Node): boolean {
  const last = items.length - 1;
  return (
    tree.closed
      .get(idSum)
      ?.some((other) => other.count === count && other.items[last] < items[last] && isSubset(items, other.items)) ??
    false
  );
}

function hasEqualChild({ frequent, count }: Node): boolean {
  return frequent.some((child) => child.count === count);
}

function prune(tree: ClosedTree, node: Node): void {
  setClosed(tree, node, false);
  tree.size -= SLIGHT * ((node.children?.size ?? 0) - node.frequent.length);
  for (const child of node.frequent) {
    tree.size -= sizeOf(child);
    prune(tree, child);
  }
  node.children = null;
  node.frequent = [];
}

function replaceChild(
  tree: ClosedTree,
  { children, frequent }: Node,
  item: string,
  old: Node | number,
  child: Node | number,
): void {
  tree.size += sizeOf(child) - sizeOf(old);
  if (typeof old !== 'number') frequent.splice(frequent.indexOf(old), 1);
  if (typeof child !== 'number') frequent.push(child);
  if (child === 0) children!.delete(item);
  else children!.set(item, child);
}

function basketsWith({ holders }: ClosedTree, items: Items): Basket[] {
  const fewest = items.map((item) => holders.get(item)!).reduce((a, b) => (lengthOf(b) < lengthOf(a) ? b : a));
  return fewest.items.slice(fewest.head).filter((basket) => isSubset(items, basket.items));
}

function addNode(tree: ClosedTree, parent: Node, item: string, baskets: readonly Basket[]): Node {
  const idSum = baskets.reduce((sum, { id }) => (sum + id) & ID_MASK, 0);
  const node = {
    items: [...parent.items, item],
    count: baskets.length,
    idSum,
    closed: false,
    children: null,
    frequent: [],
  };
  replaceChild(tree, parent, item, parent.children!.get(item) ?? 0, node);
  return node;
}

/** Builds the subtree of a frequent, promising node from the baskets that hold it. */
function explore(tree: ClosedTree, node: Node, baskets: Iterable<Basket>): void {
  const last = node.items.at(-1);
  const later = new Map<string, Basket[]>();
  for (const basket of baskets) {
    for (let i = basket.items.length - 1; i >= 0 && basket.items[i] !== last; i--) {
      if (!later.get(basket.items[i])?.push(basket)) later.set(basket.items[i], [basket]);
    }
  }
  node.children = new Map();
  const frequent: string[] = [];
  for (const [item, { length }] of later) {
    if (length < tree.least) replaceChild(tree, node, item, 0, length);
    else frequent.push(item);
  }
  // All the children come first, so that a very long itemset meets the limit before it is deep.
  const children = frequent.sort().map((item) => addNode(tree, node, item, later.get(item)!));
  children.forEach((child, i) => {
    if (!isTooLarge(tree) && !isUnpromising(tree, child)) explore(tree, child, later.get(frequent[i])!);
  });
  setClosed(tree, node, node !== tree.root && !hasEqualChild(node));
}

/** Counts the basket in or out of the node's descendants, which hold its items from position `from`. */
function update(tree: ClosedTree, node: Node, basket: Basket, from: number, by: 1 | -1): void {
  for (let i = from; i < basket.items.length && !isTooLarge(tree); i++) {
    const item = basket.items[i];
    const child = node.children!.get(item) ?? 0;
    const count = (typeof child === 'number' ? child : child.count) + by;
    if (count < tree.least) {
      if (typeof child !== 'number') prune(tree, child);
      replaceChild(tree, node, item, child, count);
    } else if (typeof child === 'number') {
      const baskets = basketsWith(tree, [...node.items, item]);
      const added = addNode(tree, node, item, baskets);
      if (!isUnpromising(tree, added)) explore(tree, added, baskets);
    } else {
      const wasClosed = child.closed;
      setClosed(tree, child, false);
      child.count = count;
      child.idSum = (child.idSum + by * basket.id) & ID_MASK;
      // An arrival can only make a node promising or closed, and a departure can only undo that.
      if (!child.children) {
        if (by > 0 && !isUnpromising(tree, child)) explore(tree, child, basketsWith(tree, child.items));
      } else if (by < 0 && isUnpromising(tree, child)) {
        prune(tree, child);
      } else {
        update(tree, child, basket, i + 1, by);
        setClosed(tree, child, wasClosed === by > 0 ? wasClosed : !hasEqualChild(child));
      }
    }
  }
}

function index({ holders }: ClosedTree, basket: Basket, by: 1 | -1): void {
  for (const item of basket.items) {
    const others = holders.get(item);
    if (!others) holders.set(item, { items: [basket], head: 0 });
    else if (by > 0) others.items.push(basket);
    else if (lengthOf(others) > 1) dropOldest(others);
    else holders.delete(item);
  }
}

export function buildClosedTree(baskets: readonly Basket[], least: number): ClosedTree {
  const tree: ClosedTree = {
    least,
    root: { items: [], count: 0, idSum: 0, closed: false, children: null, frequent: [] },
    closed: new Map(),
    holders: new Map(),
    size: 0,
  };
  for (const basket of baskets) index(tree, basket, 1);
  explore(tree, tree.root, baskets);
  return tree;
}

export function changeClosedTree(tree: ClosedTree, basket: Basket, by: 1 | -1): void {
  index(tree, basket, by);
  update(tree, tree.root, basket, 0, by);
}

export function closedItemsets(tree: ClosedTree, least: number): Counted[] {
  const found: Counted[] = [];
  for (const alike of tree.closed.values())
    for (const { items, count } of alike) if (count >= least) found.push({ items, count });
  return found;
}
