import { graphlib, layout } from '@dagrejs/dagre';
import type { GraphNode } from '../../src/console/core/api.js';

export const WIDTH = 236;
export const LINE = 16;
const FRAME = 54;
const SHOWN_LINES = 3;
const MARGIN = 24;

export interface Box {
  readonly x: number;
  readonly y: number;
  readonly height: number;
}

export interface Placement {
  readonly width: number;
  readonly height: number;
  readonly boxes: ReadonlyMap<string, Box>;
  readonly edges: readonly { readonly from: string; readonly to: string; readonly path: string }[];
}

/** The lines that fit in a node's box. Inferred predicates come first, since the query does not show them. */
export function summary({ inferred, details }: GraphNode): { text: string; isInferred: boolean }[] {
  return [
    ...inferred.slice(0, SHOWN_LINES - 1).map((text) => ({ text, isInferred: true })),
    ...details.map((text) => ({ text, isInferred: false })),
  ].slice(0, SHOWN_LINES);
}

function curve(points: readonly { x: number; y: number }[]): string {
  return points
    .map(({ x, y }, i) => {
      if (i === 0) return `M${x} ${y}`;
      const middle = (points[i - 1].x + x) / 2;
      return `C${middle} ${points[i - 1].y} ${middle} ${y} ${x} ${y}`;
    })
    .join('');
}

/** Rows flow from the tables on the left to the profiles on the right. */
export function place(nodes: readonly GraphNode[]): Placement {
  const graph = new graphlib.Graph().setGraph({
    rankdir: 'LR',
    nodesep: 14,
    edgesep: 10,
    ranksep: 56,
    marginx: MARGIN,
    marginy: MARGIN,
  });
  for (const node of nodes) graph.setNode(node.id, { width: WIDTH, height: FRAME + summary(node).length * LINE });
  for (const { id, inputs } of nodes) for (const input of inputs) graph.setEdge(input, id, {});
  layout(graph);
  const centre = (id: string): Box => graph.node(id) as Box;
  const edges = graph.edges().map(({ v, w }) => {
    // Every second point that dagre gives lies in a column of nodes, where a long edge must keep clear of them.
    const passes = (graph.edge(v, w) as { points: Box[] }).points.slice(1, -1).filter((_, i) => i % 2 === 1);
    const side = ({ x, y }: Box, sign: number): { x: number; y: number } => ({ x: x + (sign * WIDTH) / 2, y });
    return {
      from: v,
      to: w,
      path: curve([
        side(centre(v), 1),
        ...passes.flatMap((pass) => [side(pass, -1), side(pass, 1)]),
        side(centre(w), -1),
      ]),
    };
  });
  const boxes = new Map(
    nodes.map(({ id }) => [
      id,
      { height: centre(id).height, x: centre(id).x - WIDTH / 2, y: centre(id).y - centre(id).height / 2 },
    ]),
  );
  return { ...(graph.graph() as { width: number; height: number }), boxes, edges };
}
