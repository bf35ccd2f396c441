// Looks for work: often just after some, and rarely when idle.
// An idle engine asks the next writer to wake it by NOTIFY.
import { SESSION } from '../database/database.js';
import { Listener } from '../database/listener.js';
import type { Runtime } from './runtime.js';
import type { Syncs } from './syncs.js';

const SLOWEST_MS = 100;
const ASLEEP_FROM_MS = 10;
/** Under steady writes, changes are gathered for this long, so that steps are not one row each. */
const GATHER_MS = 20;
const STEADY_MS = 250;
/** A sync has just looked for itself, and cuts this pause short when it ends. */
const WHILE_SERVING_MS = 10;

export async function poll(runtime: Runtime, syncs: Syncs, databaseUrl: string): Promise<void> {
  const { control, timeline, log } = runtime.resources;
  let wake = new AbortController();
  const listener = new Listener(databaseUrl, 'listener', {
    channels: { argus_wake: () => wake.abort() },
    setup: SESSION,
    onLoss: (err) => log.warn({ err }, 'the listener lost its connection, and will open another'),
  });
  runtime.ended.addEventListener('abort', () => wake.abort());
  // Whoever has just had a sync is likely to write again.
  syncs.onServed = () => void runtime.clock.sleep(1).then(() => wake.abort());
  try {
    listener.start();
    let [busyAt, steadySince, asked, isAsleep] = [runtime.clock.now(), runtime.clock.now(), timeline.asked, false];
    let seenStep = timeline.horizon.step;
    while (!runtime.ended.aborted) {
      wake = new AbortController();
      await timeline.advance();
      runtime.changed();
      const now = runtime.clock.now();
      if (timeline.asked !== asked || now - busyAt > 5 * GATHER_MS) steadySince = now;
      if (timeline.asked !== asked || timeline.horizon.step !== seenStep) [busyAt, isAsleep] = [now, false];
      const isServing = syncs.isServing || timeline.asked !== asked;
      [asked, seenStep] = [timeline.asked, timeline.horizon.step];
      const least = now - steadySince > STEADY_MS ? GATHER_MS : isServing ? WHILE_SERVING_MS : 1;
      const pause = Math.min(SLOWEST_MS, Math.max(least, (now - busyAt) / 10));
      if (pause > ASLEEP_FROM_MS && !isAsleep)
        await control.query(
          `SELECT setval('argus_private.asleep', 1) WHERE pg_sequence_last_value('argus_private.asleep') = 0`,
        );
      isAsleep ||= pause > ASLEEP_FROM_MS;
      await runtime.clock.sleep(pause, wake.signal);
    }
  } finally {
    await listener.close();
  }
}
