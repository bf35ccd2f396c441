import type { Logger } from 'pino';
import type { RuleName } from '../../../rete/core/rules.js';
import { awaitDeliveries } from '../../delivery/deliveries.js';
import { startMonitor } from '../../monitor/server.js';
import { type Engine, startEngine } from '../../service/engine.js';
import type { Address } from '../core/arguments.js';
import { limitMemory } from '../core/heap.js';
import { createLogger } from '../core/logger.js';
import { isJson, report } from '../core/output.js';
import { stopSignal, unlessStopped } from '../core/signals.js';

export interface RunOptions {
  once?: boolean;
  disableRule?: RuleName[];
  connections?: number;
  aggregates?: string[];
  logLevel: string;
  monitor?: Address;
}

/** A slow receiver must not keep a scheduled run from ending. */
const DELIVERY_WAIT_MS = 60_000;

async function catchUp(starting: Promise<Engine>, databaseUrl: string): Promise<void> {
  const engine = await unlessStopped(starting);
  const delivering = engine.sync().then(() => awaitDeliveries(databaseUrl, { timeoutMs: DELIVERY_WAIT_MS }));
  await unlessStopped(delivering).finally(() => engine.stop());
  if (isJson()) report({ caughtUp: true }, String);
}

/** A signal is the normal end here, even one that comes while the engine is still connecting. */
async function serve(starting: Promise<Engine>, logger: Logger): Promise<void> {
  const engine = await Promise.race([starting, stopSignal().then(() => undefined)]);
  logger.info({ signal: await stopSignal() }, 'stopping');
  await engine?.stop();
}

export async function run(databaseUrl: string, options: RunOptions): Promise<void> {
  limitMemory();
  const logger = createLogger(options.logLevel);
  // First, so that a port in use is reported before any work starts.
  const monitor = options.monitor && (await startMonitor({ databaseUrl, logger, ...options.monitor }));
  try {
    const starting = startEngine({
      databaseUrl,
      logger,
      disabledRules: options.disableRule,
      connections: options.connections,
      aggregates: options.aggregates,
    });
    await (options.once ? catchUp(starting, databaseUrl) : serve(starting, logger));
  } finally {
    await monitor?.stop();
  }
}
