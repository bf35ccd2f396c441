import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { GraphNode } from '../../src/console/core/api.js';
import { useKeys } from '../shell/keys.js';
import { bytes, count } from '../ui/format.js';
import { type Box, place, summary, WIDTH } from './layout.js';

const ZOOM = { least: 0.15, readable: 0.7, most: 1.5, step: 1.25 };

export function sizeOf({ stored, estimate }: GraphNode): string {
  const sizes = stored.flatMap(({ size }) => size ?? []);
  if (sizes.length === 0) return stored.length > 0 ? `about ${count(estimate, 'row')}` : '';
  const mostRows = Math.max(...sizes.map(({ rows }) => rows));
  return `${count(mostRows, 'row')} · ${bytes(sizes.reduce((total, size) => total + size.bytes, 0))}`;
}

/** A node, all that it reads and all that reads it. */
function related(nodes: readonly GraphNode[], id: string): Set<string> {
  const [above, below] = [new Set([id]), new Set([id])];
  for (const node of nodes) if (node.inputs.some((input) => above.has(input))) above.add(node.id);
  for (const node of nodes.toReversed()) if (below.has(node.id)) for (const input of node.inputs) below.add(input);
  return new Set([...above, ...below]);
}

function Node({
  node,
  box: { x, y, height },
  ...button
}: {
  node: GraphNode;
  box: Box;
  'aria-pressed': boolean;
  'data-dim': boolean;
  onClick: () => void;
}): JSX.Element {
  return (
    <button
      {...button}
      class={`node ${node.role}`}
      style={{ left: `${x}px`, top: `${y}px`, width: `${WIDTH}px`, height: `${height}px` }}
    >
      <strong>{node.title}</strong>
      {summary(node).map(({ text, isInferred }, i) => (
        <code key={i} class={isInferred ? 'inferred' : undefined}>
          {isInferred && 'inferred '}
          {text}
        </code>
      ))}
      <footer>
        <span>{sizeOf(node)}</span>
        {node.role !== 'profiles' && node.profiles > 1 && (
          <span class="badge shared">shared by {count(node.profiles)}</span>
        )}
      </footer>
    </button>
  );
}

export function Drawing({
  nodes,
  selected,
  onSelect,
}: {
  nodes: readonly GraphNode[];
  selected?: string;
  onSelect: (id: string) => void;
}): JSX.Element {
  const shape = JSON.stringify(nodes.map((node) => [node.id, summary(node).length]));
  const { width, height, boxes, edges } = useMemo(() => place(nodes), [shape]);
  const view = useRef<HTMLDivElement>(null);
  const [zoom, setZoom] = useState(1);
  const scale = (by: number) => (): void => setZoom(Math.min(Math.max(zoom * by, ZOOM.least), ZOOM.most));
  const fit = (least: number): void => {
    const { clientWidth, clientHeight } = view.current as HTMLElement;
    setZoom(Math.max(least, Math.min(1, clientWidth / width, clientHeight / height)));
  };
  useLayoutEffect(() => fit(ZOOM.readable), [width]);
  useLayoutEffect(
    () =>
      void view.current?.querySelector('[aria-pressed=true]')?.scrollIntoView({ block: 'nearest', inline: 'nearest' }),
    [selected],
  );
  useKeys({ '+': scale(ZOOM.step), '-': scale(1 / ZOOM.step), 0: () => fit(ZOOM.least) });
  const lit = selected === undefined ? undefined : related(nodes, selected);
  const isDim = (...ids: string[]): boolean => lit !== undefined && !ids.every((id) => lit.has(id));
  const drag = ({ buttons, pointerType, movementX, movementY }: PointerEvent): void =>
    void (buttons === 1 && pointerType === 'mouse' && view.current?.scrollBy(-movementX, -movementY));
  return (
    <div class="drawing card">
      <div ref={view} class="view" onPointerMove={drag}>
        <div class="sheet" style={{ width: `${width}px`, height: `${height}px`, zoom: String(zoom) }}>
          <svg width={width} height={height} aria-hidden="true">
            {edges.map(({ from, to, path }) => (
              <path key={`${from} ${to}`} d={path} data-dim={isDim(from, to)} />
            ))}
          </svg>
          {nodes.map((node) => (
            <Node
              key={node.id}
              node={node}
              box={boxes.get(node.id) as Box}
              aria-pressed={node.id === selected}
              data-dim={isDim(node.id)}
              onClick={() => onSelect(node.id)}
            />
          ))}
        </div>
      </div>
      <div class="tabs zoom" role="group" aria-label="Zoom">
        <button aria-label="Zoom out" onClick={scale(1 / ZOOM.step)}>
          −
        </button>
        <button onClick={() => fit(ZOOM.least)}>Fit</button>
        <button aria-label="Zoom in" onClick={scale(ZOOM.step)}>
          +
        </button>
      </div>
    </div>
  );
}
