import type { Logger } from 'pino';
import type { RuleName } from '../../rete/core/rules.js';
import { Admissions } from '../admission/admissions.js';
import { type Client, ignore, withConnection } from '../database/database.js';
import { endWorkers, enlist } from '../database/leadership.js';
import { Pool } from '../database/pool.js';
import { queries } from '../database/queries.js';
import { Couriers } from '../delivery/couriers.js';
import { Timeline } from '../log/timeline.js';
import { SYSTEM_CLOCK } from '../scheduler/clock.js';
import { DriftWatcher, readDrift } from '../scheduler/drift.js';
import { Edits } from '../scheduler/edits.js';
import { poll } from '../scheduler/poll.js';
import { Runtime } from '../scheduler/runtime.js';
import { Syncs } from '../scheduler/syncs.js';
import { Adapter } from '../upkeep/adapter.js';
import { Cleaner } from '../upkeep/cleaner.js';
import { loadFeeds } from '../work/feeds/feeds.js';
import { FeedMerger } from '../work/feeds/merger.js';
import { SLOW_LANES } from '../work/lanes/lane.js';
import { loadLanes } from '../work/lanes/lanes.js';
import { Floods } from '../work/matching/floods.js';
import { Reruns } from '../work/reruns/reruns.js';
import { Streams } from '../work/streams/streams.js';

export interface EngineConfig {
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
  { databaseUrl, log, disabled, connections, aggregates, clock, stop }: EngineConfig,
): Promise<void> {
  const fast = new Pool(databaseUrl, 'steps', { max: connections + SLOW_LANES, idleTimeoutMillis: 300_000 }, (client) =>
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
  const runtime = new Runtime(
    { databaseUrl, control, connections, fast, slow, timeline, log, disabled },
    (await readDrift(control)).settings,
    SYSTEM_CLOCK,
  );
  const driftWatcher = new DriftWatcher(runtime);
  const reruns = new Reruns(runtime);
  const admissions = new Admissions(runtime, reruns, driftWatcher);
  const streams = new Streams(runtime, driftWatcher, { databaseUrl, leader, aggregates });
  const syncs = new Syncs(runtime, driftWatcher);

  const end = (): void => runtime.end();
  stop.addEventListener('abort', end);
  if (stop.aborted) end();
  runtime.spawn(async () => {
    await timeline.load();
    // Revoked rights must be known before any backlog is replayed.
    await driftWatcher.look();
    runtime.spawn(() => poll(runtime, syncs, databaseUrl));
    await slow.use(async (client) => {
      const { definitions } = await queries(client)
        .selectFrom('argus_private.installation')
        .select('definitions')
        .executeTakeFirstOrThrow();
      await streams.load(client);
      await runtime.roster.reload(client);
      await loadLanes(runtime, client, JSON.stringify([PLAN_FORMAT, definitions, [...disabled].sort()]));
      await loadFeeds(runtime, client);
    });
    await timeline.advance();
    runtime.services.push(
      new Edits(runtime),
      admissions,
      reruns,
      streams,
      runtime.scheduler,
      new Floods(runtime),
      new FeedMerger(runtime),
      runtime.interruptions,
      driftWatcher,
      syncs,
      new Cleaner(runtime),
      new Adapter(runtime, admissions),
      new Couriers(runtime),
    );
    log.info({ profiles: runtime.roster.size }, 'leading');
  });
  await runtime.until(() => false).catch(() => undefined);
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
      runtime.failure === undefined
        ? control.query('SELECT pg_terminate_backend(pid) FROM unnest($1::integer[]) AS pid', [[...slow.working]])
        : endWorkers(control);
    ending.catch(abandonWithoutControl);
  }, 50);
  await runtime.drain();
  clearInterval(abandon);
  await Promise.all([fast.end(), slow.end(), streams.close()]);
  if (runtime.failure !== undefined) throw runtime.failure as Error;
}
