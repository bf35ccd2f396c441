// AFPIM's FP-tree, in which baskets come and go, items are removed, and neighbours in the order of items change places.
import type { FpTree } from './fp-tree.js';
import type { Items } from './itemset.js';

interface Node {
  readonly header: Header | null;
  count: number;
  parent: Node | null;
  /** Its children are a linked list, since a map for each node would be most of the tree's memory. */
  first: Node | null;
  before: Node | null;
  after: Node | null;
  /** Its number in the last frozen copy. */
  number: number;
}

interface Header {
  readonly item: string;
  rank: number;
  /** By parent. */
  readonly nodes: Map<Node, Node>;
}

export interface AdjustableTree {
  readonly root: Node;
  readonly headers: Map<string, Header>;
  order: Header[];
}

/**
 * Items of about the same count overtake each other all the time, and their order makes no result differ.
 * So it takes this lead to move up.
 */
const CLEAR_LEAD = 1.25;

function createNode(header: Header | null): Node {
  return { header, count: 0, parent: null, first: null, before: null, after: null, number: 0 };
}

export function emptyTree(items: Items): AdjustableTree {
  const order = items.map((item, rank) => ({ item, rank, nodes: new Map<Node, Node>() }));
  return { root: createNode(null), headers: new Map(order.map((header) => [header.item, header])), order };
}

function attach(node: Node, parent: Node): Node {
  node.parent = parent;
  node.before = null;
  node.after = parent.first;
  if (parent.first) parent.first.before = node;
  parent.first = node;
  node.header!.nodes.set(parent, node);
  return node;
}

function detach({ header, parent, before, after }: Node): void {
  if (before) before.after = after;
  else parent!.first = after;
  if (after) after.before = before;
  header!.nodes.delete(parent!);
}

function childOf(parent: Node, header: Header): Node {
  return header.nodes.get(parent) ?? attach(createNode(header), parent);
}

/** Hands the children of `from` to `to`, merging those of the same item. */
function adopt(to: Node, from: Node): void {
  const pairs = [[to, from]];
  for (const [heir, node] of pairs) {
    for (let child; (child = node.first);) {
      detach(child);
      const twin = child.header!.nodes.get(heir);
      if (!twin) attach(child, heir);
      else {
        twin.count += child.count;
        pairs.push([twin, child]);
      }
    }
  }
}

/** Adds a basket `by` times, which may be negative. Items that the tree does not hold are left out. */
export function changePath({ root, headers }: AdjustableTree, items: Items, by: number): void {
  let node = root;
  for (const header of items
    .map((item) => headers.get(item))
    .filter((each) => each !== undefined)
    .sort((a, b) => a.rank - b.rank)) {
    node = childOf(node, header);
    if ((node.count += by) === 0) detach(node);
  }
}

export function removeItems(tree: AdjustableTree, unwanted: (item: string) => boolean): void {
  for (const { item, nodes } of tree.order) {
    if (!unwanted(item)) continue;
    tree.headers.delete(item);
    for (const node of nodes.values()) {
      detach(node);
      adopt(node.parent!, node);
    }
  }
  tree.order = tree.order.filter(({ item }) => tree.headers.has(item));
  tree.order.forEach((header, rank) => (header.rank = rank));
}

/**
 * The paper's path adjustment.
 * Where `lower` hangs from `upper`, the baskets with both are split off, turned over and merged back.
 */
function exchange(upper: Header, lower: Header): void {
  for (const node of [...lower.nodes.values()].filter(({ parent }) => parent!.header === upper)) {
    const above = node.parent!;
    detach(node);
    if ((above.count -= node.count) === 0) detach(above);
    const raised = childOf(above.parent!, lower);
    const sunk = childOf(raised, upper);
    raised.count += node.count;
    sunk.count += node.count;
    adopt(sunk, node);
  }
  [upper.rank, lower.rank] = [lower.rank, upper.rank];
}

/**
 * Bubbles the items into falling order of count. It gives up, and returns false, once it has looked at `effort` nodes.
 */
export function reorder({ order }: AdjustableTree, countOf: (item: string) => number, effort: number): boolean {
  for (let next = 1; next < order.length; next++) {
    for (let rank = next; rank > 0 && countOf(order[rank].item) > CLEAR_LEAD * countOf(order[rank - 1].item); rank--) {
      if ((effort -= 1 + order[rank].nodes.size) < 0) return false;
      exchange(order[rank - 1], order[rank]);
      [order[rank - 1], order[rank]] = [order[rank], order[rank - 1]];
    }
  }
  return true;
}

/** A copy for FP-growth of the part that holds the first `ranks` items. */
export function freeze({ order }: AdjustableTree, ranks: number): FpTree {
  const tree: FpTree = { items: [], counts: [], starts: [1], rank: [-1], parent: [0], weight: [0] };
  for (const { item, rank, nodes } of order.slice(0, ranks)) {
    let count = 0;
    for (const node of nodes.values()) {
      node.number = tree.rank.push(rank) - 1;
      tree.parent.push(node.parent!.number);
      tree.weight.push(node.count);
      count += node.count;
    }
    tree.items.push(item);
    tree.counts.push(count);
    tree.starts.push(tree.rank.length);
  }
  return tree;
}
