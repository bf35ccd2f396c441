import { useEffect, useRef, useState } from 'preact/hooks';
import type { BacktestNews } from '../../src/console/core/api.js';
import { postForLines, problemOf } from '../shell/client.js';

export interface Backtest {
  /** All that is known so far. It has `progress` for as long as it runs. */
  readonly news?: BacktestNews;
  readonly start: (request: unknown) => void;
  readonly stop: () => void;
}

export function useBacktest(): Backtest {
  const [news, setNews] = useState<BacktestNews>();
  const running = useRef(new AbortController());
  const add = (more: BacktestNews): void =>
    setNews((old) => ({ ...old, ...more, days: more.days ? [...(old?.days ?? []), ...more.days] : old?.days }));
  useEffect(() => () => running.current.abort(), []);

  async function start(request: unknown): Promise<void> {
    running.current.abort();
    const { signal } = (running.current = new AbortController());
    setNews({ progress: { stage: 'checking', done: 0, total: 0 } });
    try {
      for await (const more of postForLines<BacktestNews>('backtest', request, signal)) add(more);
    } catch (error) {
      if (!signal.aborted) add({ problem: problemOf(error) });
    }
    if (!signal.aborted) add({ progress: undefined });
  }

  function stop(): void {
    running.current.abort();
    add({ progress: undefined, problem: { message: 'The backtest was stopped before its end.' } });
  }

  return { news, start: (request) => void start(request), stop };
}
