import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Logger, pino } from 'pino';
import { loadParser } from '../../rete/analysis/syntax.js';
import { type RuleName, RULES } from '../../rete/core/rules.js';
import { shared, withConnection } from '../database/database.js';
import { requireSessions, tryToLead } from '../database/leadership.js';
import { install } from '../schema/install.js';
import { loadAggregates, moduleUrl } from '../work/streams/aggregates.js';
import { type EngineConfig, lead } from './lead.js';

export interface EngineOptions {
  readonly databaseUrl: string;
  /** Silent by default. */
  readonly logger?: Logger;
  /** Optimizations to switch off. Alerts are the same either way. */
  readonly disabledRules?: readonly RuleName[];
  /** How many parts of the network may step at once. */
  readonly connections?: number;
  /** Modules, as paths or URLs, whose exports are stream aggregates or lists of them. */
  readonly aggregates?: string | URL | readonly (string | URL)[];
  /** Stands in for the database's clock in incremental profiles, for tests. It must not go backwards. */
  readonly clock?: () => Date;
}

export interface Engine {
  /** As `CALL argus.sync()`, with no timeout. */
  sync(): Promise<void>;
  /** Finishes the steps in progress and closes every connection. */
  stop(): Promise<void>;
}

const DEFAULT_CONNECTIONS = 6;
/** How long `stop` waits for a database that does not answer. */
const STOP_GRACE_MS = 30_000;
const STANDBY_MS = 250;
const FIRST_RETRY_MS = 50;
const LAST_RETRY_MS = 2000;

async function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  await sleep(milliseconds, undefined, { signal }).catch(() => undefined);
}

/** Settles as `work` does, or resolves a while after `stop`. */
async function unlessOverdue(work: Promise<void>, stop: AbortSignal): Promise<void> {
  const done = new AbortController();
  const stopped = stop.aborted ? Promise.resolve() : once(stop, 'abort', { signal: done.signal });
  await Promise.race([
    work,
    stopped.then(
      () => pause(STOP_GRACE_MS, done.signal),
      () => undefined,
    ),
  ]).finally(() => done.abort());
}

async function serve(config: EngineConfig, onConnected: () => void): Promise<void> {
  const { databaseUrl, log, stop } = config;
  for (let retry = FIRST_RETRY_MS; !stop.aborted; retry = Math.min(2 * retry, LAST_RETRY_MS)) {
    const started = Date.now();
    try {
      await withConnection(databaseUrl, 'engine', async (control) => {
        let leader = await tryToLead(control);
        onConnected();
        if (leader === undefined) log.info('another engine leads; standing by');
        for (; leader === undefined && !stop.aborted; leader = await tryToLead(control)) await pause(STANDBY_MS, stop);
        // Closing the control connection makes an overdue runtime drop its others.
        if (leader !== undefined) await unlessOverdue(lead(shared(control), leader, config), stop);
      });
    } catch (err) {
      onConnected();
      if (Date.now() - started > LAST_RETRY_MS) retry = FIRST_RETRY_MS;
      log.error({ err, retryInMs: retry }, 'the engine was interrupted, and will start again');
      await pause(retry, stop);
    }
  }
}

/**
 * Installs Argus if need be, and works until stopped. It rejects if the database cannot be reached now, and
 * reconnects by itself later.
 */
export async function startEngine({
  databaseUrl,
  logger,
  disabledRules = [],
  connections = DEFAULT_CONNECTIONS,
  aggregates: modules = [],
  clock,
}: EngineOptions): Promise<Engine> {
  const unknown = disabledRules.find((rule) => !RULES.includes(rule));
  if (unknown) throw new Error(`There is no rule named "${unknown}". The rules are: ${RULES.join(', ')}.`);
  if (!Number.isInteger(connections) || connections < 1)
    throw new Error('"connections" must be a whole number, at least 1.');
  const aggregates = [modules].flat().map(moduleUrl);
  if (aggregates.length > 0) await loadAggregates(aggregates);
  await requireSessions(databaseUrl);
  await Promise.all([install(databaseUrl), loadParser()]);

  const stopping = new AbortController();
  const config = {
    databaseUrl,
    log: logger ?? pino({ level: 'silent' }),
    disabled: new Set(disabledRules),
    connections,
    aggregates,
    clock,
    stop: stopping.signal,
  };
  let serving: Promise<void>;
  await new Promise<void>((connected) => {
    serving = serve(config, connected);
  });
  return {
    sync: () =>
      withConnection(databaseUrl, 'sync', async (client) => {
        await client.query(`CALL argus.sync('100 years')`);
      }),
    async stop() {
      stopping.abort();
      await serving;
    },
  };
}
