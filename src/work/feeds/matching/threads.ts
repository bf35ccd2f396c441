// The threads that match patterns. They hold no connection and no state that counts, so the whole process shares them.
import { ThreadPool } from '../../../threads/pool.js';
import { Thread } from '../../../threads/thread.js';
import type { MatchRequest, Reply } from './messages.js';
import type { PatternSession } from './session.js';

export type MatchingThread = Thread<MatchRequest, Reply>;

/** Enough for all the steps, builds and reruns that an engine has under way at once. */
const SHARING = { most: 16, patienceMs: 100 };
const LOOK_MS = 25;
const IDLE_MS = 300_000;

const start = (): MatchingThread => new Thread({ beside: import.meta.url, name: 'thread-main', data: {} });
const pool = new ThreadPool(start, SHARING);
/** Each thread that has been used has a timer, which ends it once it has been idle for long. */
const timers = new WeakMap<MatchingThread, NodeJS.Timeout>();
const waiting = new Set<() => void>();

/** A new thread is not held up while it starts, or all who wait would start one each. */
const STARTING = Infinity;

export const isStarting = ({ busySince }: MatchingThread): boolean => busySince === STARTING;

/** Resolves when a thread is given back, or after a moment in which one may have come to be held up. */
function nextChance(): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      waiting.delete(wake);
      resolve();
    };
    const timer = setTimeout(wake, LOOK_MS);
    waiting.add(wake);
  });
}

/** `own` is the thread that the work last had. The wait does not count against the session's time. */
export async function takeThread(own: MatchingThread | undefined, session: PatternSession): Promise<MatchingThread> {
  for (;;) {
    const thread = pool.pick(own);
    if (thread) {
      thread.busySince = timers.has(thread) ? Date.now() : STARTING;
      return thread;
    }
    const waitedFrom = Date.now();
    await Promise.all([nextChance(), session.pause()]);
    session.excuse(Date.now() - waitedFrom);
  }
}

export function giveBack(thread: MatchingThread): void {
  thread.busySince = undefined;
  const endIfIdle = (): void => void (thread.busySince === undefined && thread.end());
  timers.set(thread, timers.get(thread)?.refresh() ?? setTimeout(endIfIdle, IDLE_MS).unref());
  for (const wake of [...waiting]) wake();
}
