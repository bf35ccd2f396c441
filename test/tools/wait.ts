import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats `attempt` until it stops throwing. The limit only turns a hang into the last error. */
export async function eventually<T>(attempt: () => T | Promise<T>, limit = 40_000): Promise<T> {
  const deadline = Date.now() + limit;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(50);
    }
  }
}
