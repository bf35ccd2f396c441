import { setTimeout as sleep } from 'node:timers/promises';

/**
 * The time by which the engine schedules its work, in milliseconds. Tests put their own in its place.
 * It is not the time that profiles see, nor that of the limits which PostgreSQL enforces.
 */
export interface Clock {
  now(): number;
  /** Resolves early if the signal is aborted. */
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
}

export const SYSTEM_CLOCK: Clock = {
  now: () => performance.now(),
  sleep: (milliseconds, signal) => sleep(milliseconds, undefined, { signal }).catch(() => undefined),
};
