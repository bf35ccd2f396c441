// The ways of keeping a window, which `Runner` lists.
import type { Row, Runner, Window } from '../core/aggregate.js';
import { byPanes } from './panes.js';
import { compact, createQueue, dropBefore, enqueue, type Queue, replay } from './queue.js';

/** Times never fall, and `evict` is called before each `add` and each `current`. */
export interface Keeper<Kept = unknown> {
  initialize(): Kept;
  add(kept: Kept, row: Row, time: number): void;
  /** The window now starts at `from`. */
  evict(kept: Kept, from: number): void;
  /** The runner's state for the rows in the window. */
  current(kept: Kept): unknown;
  /** A copy in which each of the runner's states is converted. */
  map(kept: Kept, convert: (state: unknown) => unknown): Kept;
}

function whole(runner: Runner<unknown>): Keeper {
  return {
    initialize: () => runner.initialize(),
    add: (state, row, time) => runner.iterate(state, row, time),
    evict: () => undefined,
    current: (state) => state,
    map: (state, convert) => convert(state),
  };
}

function byExpiry(runner: Runner<unknown>): Keeper<{ state: unknown; queue: Queue }> {
  return {
    initialize: () => ({ state: runner.initialize(), queue: createQueue() }),
    add({ state, queue }, row, time) {
      enqueue(queue, row, time);
      runner.iterate(state, row, time);
    },
    evict: ({ state, queue }, from) => dropBefore(queue, from, (row, time) => runner.expire?.(state, row, time)),
    current: ({ state }) => state,
    map: ({ state, queue }, convert) => ({ state: convert(state), queue: compact(queue) }),
  };
}

function byFeedingAgain(runner: Runner<unknown>): Keeper<Queue> {
  return {
    initialize: createQueue,
    add: enqueue,
    evict: (queue, from) => dropBefore(queue, from),
    current(queue) {
      const state = runner.initialize();
      replay(queue, Infinity, (row, time) => runner.iterate(state, row, time));
      return state;
    },
    map: compact,
  };
}

export function keeperOf(runner: Runner<unknown>, window: Window): Keeper {
  if (window.size === Infinity || runner.ownsWindow) return whole(runner);
  if (runner.expire) return byExpiry(runner);
  // A window that tumbles is one pane, and so needs no merging.
  return runner.merge || window.slide === window.size ? byPanes(runner, window) : byFeedingAgain(runner);
}
