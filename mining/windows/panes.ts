// A window as panes, of which a result merges three however many there are: the oldest, which also holds the others in
// `front`; `rest`, which holds all of `blocks`; and the open one. When `front` runs out, the oldest block takes its
// place.
// A pane in `front` grows to a full-sized state, however few rows are its own, so large states lie in blocks of about
// the root of their number.
import type { Runner, Window } from '../core/aggregate.js';
import type { Keeper } from './keeper.js';
import { compact, createQueue, dropBefore, enqueue, type Queue, replay } from './queue.js';

interface Pane {
  readonly start: number;
  readonly state: unknown;
}

interface Block {
  readonly panes: Pane[];
  /** All of its panes. A block that was begun as the oldest needs none. */
  readonly sum: Pane | null;
}

interface Panes {
  /** The oldest is last. */
  front: Pane[];
  readonly blocks: Block[];
  rest: Pane | null;
  open: Pane | null;
  /** Kept only where a window can start inside a pane, whose remaining rows are then fed one by one. */
  readonly queue: Queue | null;
}

interface Layout {
  /** 0 is a pane for each distinct time. */
  readonly width: number;
  /** Where some pane starts. */
  readonly origin: number;
  /** Every window starts where a pane does. */
  readonly isAligned: boolean;
}

const FEW_PANES = 16;
const MOST_PANES = 256;
/** In rows. Less than this takes less room as rows than as a state. */
const SMALL_SLIDE = 256;

/** Whether a bounded window is best kept as one large state for each slide. */
export function slidesMakePanes({ size, slide, unit }: Window): boolean {
  return slide !== null && (unit === 'time' || slide >= SMALL_SLIDE || size <= FEW_PANES * slide);
}

/** Panes are cut only where windows start, since a result is taken before any later row is added. */
function layoutOf(window: Window, isSmall = false): Layout {
  const { size, slide, unit } = window;
  const width = slide ?? (unit === 'rows' ? 1 : 0);
  if (isSmall || size <= MOST_PANES * width || slidesMakePanes(window)) {
    return {
      width,
      origin: width && (unit === 'rows' ? 1 : 0) + (Math.round(size / width) * width - size),
      isAligned: true,
    };
  }
  return { width: unit === 'rows' ? Math.ceil(size / MOST_PANES) : size / MOST_PANES, origin: 0, isAligned: false };
}

export function byPanes(runner: Runner<unknown>, window: Window): Keeper<Panes> {
  const { width, origin, isAligned } = layoutOf(window, runner.isSmall);
  const blockSize =
    runner.isSmall || window.size <= FEW_PANES * width ? Infinity : Math.ceil(Math.sqrt(window.size / width));
  // In time, a window and its first pane start together but for rounding.
  const slack = window.unit === 'time' && isAligned ? width / 2 : 0;
  const tumbles = window.slide === window.size;
  const begin = (start: number): Pane => ({ start, state: runner.initialize() });
  const oldestStart = ({ front, blocks, open }: Panes): number =>
    (front.at(-1) ?? blocks.at(0)?.panes[0] ?? open)?.start ?? Infinity;

  function addToRest(panes: Panes, { start, state }: Pane): void {
    runner.merge?.((panes.rest ??= begin(start)).state, state);
  }

  function close(panes: Panes, open: Pane): void {
    let block = panes.blocks.at(-1);
    if (!block || block.panes.length >= blockSize)
      panes.blocks.push((block = { panes: [], sum: block ? begin(open.start) : null }));
    block.panes.push(open);
    if (block.sum) runner.merge?.(block.sum.state, open.state);
    addToRest(panes, open);
  }

  function dropPanes(panes: Panes, limit: number): void {
    const hasLeft = (pane?: Pane | null): boolean => pane != null && pane.start < limit;
    while (hasLeft(panes.front.at(-1))) panes.front.pop();
    if (hasLeft(panes.open)) panes.open = null;
    if (!hasLeft(panes.rest)) return;
    while (hasLeft(panes.blocks.at(0)?.panes[0]))
      panes.front = panes.blocks
        .shift()!
        .panes.filter((pane) => !hasLeft(pane))
        .reverse();
    for (let i = 1; i < panes.front.length; i++) runner.merge?.(panes.front[i].state, panes.front[i - 1].state);
    panes.rest = null;
    for (const { sum } of panes.blocks) addToRest(panes, sum!);
  }

  return {
    initialize: () => ({ front: [], blocks: [], rest: null, open: null, queue: isAligned ? null : createQueue() }),
    add(panes, row, time) {
      const start = width === 0 ? time : Math.floor((time - origin) / width) * width + origin;
      if (panes.open?.start !== start) {
        if (panes.open && !tumbles) close(panes, panes.open);
        panes.open = begin(start);
      }
      runner.iterate(panes.open.state, row, time);
      if (panes.queue) enqueue(panes.queue, row, time);
    },
    evict(panes, from) {
      if (oldestStart(panes) < from - slack) dropPanes(panes, from - slack);
      if (panes.queue) dropBefore(panes.queue, from);
    },
    current(panes) {
      if (tumbles && panes.open) return panes.open.state;
      const state = runner.initialize();
      if (panes.queue) replay(panes.queue, oldestStart(panes), (row, time) => runner.iterate(state, row, time));
      for (const pane of [panes.front.at(-1), panes.rest, panes.open]) if (pane) runner.merge?.(state, pane.state);
      return state;
    },
    map({ front, blocks, rest, open, queue }, convert) {
      const copy = ({ start, state }: Pane): Pane => ({ start, state: convert(state) });
      return {
        front: front.map(copy),
        blocks: blocks.map(({ panes, sum }) => ({ panes: panes.map(copy), sum: sum && copy(sum) })),
        rest: rest && copy(rest),
        open: open && copy(open),
        queue: queue && compact(queue),
      };
    },
  };
}
