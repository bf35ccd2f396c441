import type { Logger } from 'pino';
import type { RuleName } from '../../rete/rules/names.js';
import { Adapter } from '../engine/upkeep/adapter.js';
import { Admissions } from '../engine/admission/admissions.js';
import { Attempts } from '../engine/admission/attempts.js';
import { type Client, ignore, valueOf, withConnection } from '../engine/connection/database.js';
import { Interruptions } from '../engine/admission/interruptions.js';
import { Janitor } from '../engine/upkeep/janitor.js';
import { Lanes } from '../engine/lanes/lanes.js';
import { endWorkers, enlist } from '../engine/connection/leadership.js';
import { Couriers } from '../delivery/couriers.js';
import { Patterns } from '../engine/patterns/patterns.js';
import { poll } from '../engine/poll.js';
import { Pool } from '../engine/connection/pool.js';
import { Reruns } from '../engine/rerun/reruns.js';
import { Reviser } from '../engine/admission/reviser.js';
import { Streams } from '../engine/streams/streams.js';
import { Syncs } from '../engine/syncs.js';
import { Term } from '../engine/term.js';
import { Timeline } from '../engine/timeline.js';
import { readDrift, Watchman } from '../engine/upkeep/watchman.js';

export interface Mandate {
  readonly databaseUrl: string;
  readonly log: Logger;
  readonly disabled: ReadonlySet<RuleName>;
  readonly connections: number;
  /** The URLs of the operator's modules of stream aggregates. */
  readonly aggregates: readonly string[];
  readonly clock?: () => Date;
  readonly stop: AbortSignal;
}

/** Raised whenever stored plans would no longer mean the same to the compiler. */
const PLAN_FORMAT = 1;
/** Enough for every build, rerun and chore that can be under way at once. They are opened only when needed. */
const SLOW_CONNECTIONS = 18;

/**
 * Leads the database until told to stop, or until something unexpected is thrown. `leader` is the backend of
 * `control`.
 */
export async function lead(
  control: Client,
  leader: number,
  { databaseUrl, log, disabled, connections, aggregates, clock, stop }: Mandate,
): Promise<void> {
  const fast = new Pool(databaseUrl, 'steps', { max: connections, idleTimeoutMillis: 300_000 }, (client) =>
    enlist(client, leader),
  );
  const slow = new Pool(databaseUrl, 'builds', { max: SLOW_CONNECTIONS, idleTimeoutMillis: 30_000 }, (client) =>
    enlist(client, leader),
  );
  await control.query(
    `SET default_transaction_isolation = 'repeatable read'; SET plan_cache_mode = force_generic_plan;
     SET enable_seqscan = off; SET enable_bitmapscan = off; SET lock_timeout = 0`,
  );
  const timeline = new Timeline(control, clock);
  const term = new Term(
    { databaseUrl, control, fast, slow, timeline, log, disabled },
    (await readDrift(control)).settings,
  );
  const [lanes, watchman, attempts, interruptions] = [
    new Lanes(term),
    new Watchman(term),
    new Attempts(term),
    new Interruptions(term),
  ];
  const reruns = new Reruns(term, attempts, interruptions);
  const patterns = new Patterns(term);
  const admissions = new Admissions({ lanes, reruns, patterns, attempts, watchman, interruptions });
  const streams = new Streams(term, watchman, { databaseUrl, leader, aggregates });
  const syncs = new Syncs(term, watchman);

  const end = (): void => term.end();
  stop.addEventListener('abort', end);
  if (stop.aborted) end();
  term.spawn(async () => {
    await timeline.load();
    // Revoked rights must be known before any backlog is replayed.
    await watchman.look();
    term.spawn(() => poll(term, syncs, databaseUrl));
    await slow.use(async (client) => {
      const definitions = await valueOf<string>(client, 'SELECT definitions FROM argus_private.installation');
      await streams.load(client);
      await lanes.load(client, JSON.stringify([PLAN_FORMAT, definitions, [...disabled].sort()]));
    });
    await timeline.advance();
    term.workers.push(
      lanes,
      new Reviser(term),
      admissions,
      reruns,
      patterns,
      streams,
      interruptions,
      attempts,
      watchman,
      syncs,
      new Janitor(lanes),
      new Adapter(lanes, admissions),
      new Couriers(term),
    );
    log.info({ profiles: term.roster.size }, 'leading');
  });
  await term.until(() => false).catch(() => undefined);
  stop.removeEventListener('abort', end);

  let endingOwnWorkers: Promise<void> | undefined;
  const abandonWithoutControl = (): void => {
    // A stream's thread has a connection of its own, which only the server can end for us.
    const backends = [...slow.working, ...fast.working];
    if (backends.length > 0)
      endingOwnWorkers ??= withConnection(databaseUrl, 'cleanup', (client) => endWorkers(client, backends)).catch(
        ignore,
      );
    slow.disconnect();
    fast.disconnect();
  };
  // Steps are finished. Anything slower is abandoned, and its transaction leaves nothing behind.
  const abandon = setInterval(() => {
    const ending =
      term.failure === undefined
        ? control.query('SELECT pg_terminate_backend(pid) FROM unnest($1::integer[]) AS pid', [[...slow.working]])
        : endWorkers(control);
    ending.catch(abandonWithoutControl);
  }, 50);
  await term.drain();
  clearInterval(abandon);
  await Promise.all([fast.end(), slow.end(), streams.close()]);
  if (term.failure !== undefined) throw term.failure as Error;
}
