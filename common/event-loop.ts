import { setImmediate } from 'node:timers/promises';

const TURN_MS = 10;

let turnAt = performance.now();

/** Long work that needs no I/O calls this often, so that steps and the leader's heartbeat go on meanwhile. */
export async function takeTurns(): Promise<void> {
  if (performance.now() - turnAt < TURN_MS) return;
  await setImmediate();
  turnAt = performance.now();
}
