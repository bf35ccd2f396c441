// The main thread's side of one job: it answers the thread's calls, and keeps the job within its time.
import { HoldsUpOthers, PatternError } from '../../../../patterns/core/errors.js';
import type { Page } from '../../../../values/rows.js';
import { isOutOfMemory } from '../../../threads/thread.js';
import { type Fault, type Host, type MatchJob, type Outcome, SLOWEST } from './messages.js';
import type { PatternSession } from './session.js';
import { isStarting, type MatchingThread } from './threads.js';

const WATCH_MS = 100;
/** Once the thread has been quiet for this long it is matching, and the next page is read meanwhile. */
const READ_AHEAD_MS = 5;
const OUT_OF_MEMORY = 'it ran out of memory; bound it with WITHIN, counted quantifiers or narrower conditions';

function errorOf({ kind, message, profile }: Fault): Error {
  if (kind === 'holds up') return new HoldsUpOthers(profile as number);
  return kind === 'pattern' ? new PatternError(message, profile) : new Error(message);
}

/** `pages` has those after the job's first. Only one statement runs at a time, so none meets another's failure. */
export async function converse(
  thread: MatchingThread,
  session: PatternSession,
  job: MatchJob,
  pages: AsyncIterator<Page, void> | Iterator<Page, void>,
  services: Omit<Host, 'nextPage'>,
): Promise<Outcome> {
  let hasMore = !job.firstPage.isLast;
  let ahead: Page | undefined;
  const read = async (): Promise<Page> => (await pages.next()).value as Page;
  const nextPage = async (): Promise<Page> => {
    const page = ahead ?? (await read());
    [ahead, hasMore] = [undefined, !page.isLast];
    return page;
  };
  const host: Host = { ...services, nextPage };
  let refusal: Error | undefined;
  let isOver = false;
  session.slowest = () => thread.signs[SLOWEST] || undefined;
  try {
    thread.send({ job });
    for (;;) {
      const readsAhead = hasMore && !ahead && !refusal;
      const waitedFrom = Date.now();
      const reply = await thread.receive(readsAhead ? READ_AHEAD_MS : WATCH_MS);
      if (isStarting(thread)) session.excuse(Date.now() - waitedFrom);
      if (reply instanceof Error)
        throw isOutOfMemory(reply) ? new PatternError(OUT_OF_MEMORY, session.slowest()) : reply;
      if (!reply) {
        if (readsAhead) ahead = await read();
        else if (!refusal) await session.pause();
      } else if ('isReady' in reply) thread.busySince = Date.now();
      else if ('call' in reply) {
        try {
          thread.send({ answer: await host[reply.call](reply.argument as never) });
        } catch (error) {
          refusal = error as Error;
          thread.send({ refused: true });
        }
      } else {
        isOver = true;
        if ('outcome' in reply) return reply.outcome;
        throw refusal ?? errorOf(reply.fault);
      }
    }
  } finally {
    // A thread that is still at work cannot be stopped in any other way.
    if (!isOver) void thread.end();
  }
}
