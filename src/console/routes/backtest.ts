import { Hono } from 'hono';
import { stream } from 'hono/streaming';
import type { Client } from '../../database/database.js';
import { backtest } from '../../profiles/backtest/backtest.js';
import type { BacktestOptions, BacktestResult, Rows } from '../../profiles/backtest/types.js';
import type { BacktestNews, Field, Samples } from '../core/api.js';
import type { Connections } from '../core/connections.js';
import { Input } from '../http/input.js';
import { problemOf, Refusal } from '../http/problems.js';
import { keyOf } from './profiles.js';

/** Fewer than there are connections, so that the other pages stay alive. */
const MAX_RUNNING = 2;
const SAMPLES = 20;
const MAX_VALUE = 500;

function samplesOf({ count, samples }: Rows, columns: readonly string[]): Samples {
  const field = ([name, value]: [string, unknown]): Field => {
    const text = value === null || typeof value === 'string' ? value : JSON.stringify(value);
    return [name, text && text.length > MAX_VALUE ? `${text.slice(0, MAX_VALUE)}…` : text];
  };
  return {
    count,
    rows: samples.map((row) =>
      Object.entries(row)
        .sort(([a], [b]) => columns.indexOf(a) - columns.indexOf(b))
        .map(field),
    ),
  };
}

async function* newsOf(client: Client, options: BacktestOptions): AsyncGenerator<BacktestNews> {
  const known: Partial<BacktestResult> = {};
  for await (const event of backtest(client, options)) {
    if (event.type === 'progress') yield { progress: event };
    if (event.type === 'final') yield { caveats: event.result.caveats };
    if (event.type !== 'partial') continue;
    const { samples = [], columns = [] } = Object.assign(known, event.result);
    const { strategy, reason, key, indexes, days, count, difference } = event.result;
    yield {
      strategy,
      reason,
      key,
      indexes,
      days,
      matches: count === undefined ? undefined : samplesOf({ count, samples }, columns),
      difference: difference && {
        kept: difference.kept,
        gained: samplesOf(difference.gained, columns),
        lost: samplesOf(difference.lost, columns),
      },
    };
  }
}

/** Answers with a line of JSON for each piece of news. Closing the request cancels the statement. */
export function backtestRoutes(connections: Connections): Hono {
  let running = 0;
  return new Hono().post('/backtest', async (c) => {
    const input = await Input.ofBody(c);
    const options = {
      query: input.required('query'),
      key: keyOf(input),
      time: input.list('time'),
      against: input.text('against'),
      samples: SAMPLES,
      signal: c.req.raw.signal,
    };
    if (running >= MAX_RUNNING)
      throw new Refusal(429, `${MAX_RUNNING} backtests are already running.`, 'Wait for one to end, or stop it.');
    running++;
    c.header('content-type', 'application/x-ndjson');
    return stream(c, async (lines) => {
      await connections
        .use(async (client) => {
          for await (const news of newsOf(client, options)) await lines.writeln(JSON.stringify(news));
        })
        .catch((error: unknown) => lines.writeln(JSON.stringify({ problem: problemOf(error) })));
      running--;
    });
  });
}
