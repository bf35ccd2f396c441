// A receiver that is down or busy is left alone as a whole.
// One that refuses a message is working, so only that message waits.
import type { Answer } from './http.js';

const FIRST_MS = 500;
const LONGEST_PAUSE_MS = 30_000;
const LONGEST_RETRY_MS = 600_000;
const LONGEST_RETRY_AFTER_MS = 86_400_000;

export const GONE = 410;
const TOO_MANY_REQUESTS = 429;
const OUTAGES = new Set([null, 408, GONE, TOO_MANY_REQUESTS, 502, 503, 504]);

/** Doubles with each failure. Half of it is random, so that retries spread out. */
function backoff(failures: number, longest: number): number {
  return (Math.min(longest, FIRST_MS * 2 ** failures) * (1 + Math.random())) / 2;
}

/** `Retry-After` is a number of seconds or a date, which is in GMT even in the old form that does not say so. */
export function askedDelay({ retryAfter = '' }: Answer): number {
  const delay = /^\d+(\.\d+)?$/.test(retryAfter)
    ? 1000 * Number(retryAfter)
    : Date.parse(`${retryAfter.replace(/ GMT$/, '')} GMT`) - Date.now();
  return delay > 0 ? Math.min(delay, LONGEST_RETRY_AFTER_MS) : 0;
}

export function isOutage(answer: Answer): boolean {
  return answer.error !== null && (OUTAGES.has(answer.status) || askedDelay(answer) > 0);
}

/** How long a message waits after failing, given its earlier attempts. */
export function retryDelay(answer: Answer, attempts: number): number {
  return Math.max(askedDelay(answer), backoff(attempts, isOutage(answer) ? LONGEST_PAUSE_MS : LONGEST_RETRY_MS));
}

/** How long a destination is left alone after a round with these answers, if at all. */
export function pauseAfter(answers: readonly Answer[], failures: number): number | null {
  const asked = Math.max(0, ...answers.map(askedDelay));
  const isDown = answers.some(isOutage) && answers.every(({ error }) => error !== null);
  return asked > 0 || isDown || answers.some(({ status }) => status === TOO_MANY_REQUESTS)
    ? Math.max(asked, backoff(failures, LONGEST_PAUSE_MS))
    : null;
}
