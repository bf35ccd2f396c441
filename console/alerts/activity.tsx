import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { ActivityBlock } from '../../src/console/core/api.js';
import { get } from '../shell/client.js';
import { useLoad } from '../shell/load.js';
import { Bars } from '../ui/chart.js';
import { Tabs } from '../ui/controls.js';
import { count } from '../ui/format.js';
import { LoadTrouble } from '../ui/states.js';

const PERIODS: Record<string, { seconds: number; bars: number }> = {
  '1 h': { seconds: 60, bars: 60 },
  '24 h': { seconds: 900, bars: 96 },
  '7 d': { seconds: 7200, bars: 84 },
  '30 d': { seconds: 21_600, bars: 120 },
};

function barTimes(period: string): number[] {
  const { seconds, bars } = PERIODS[period];
  const last = Math.floor(Date.now() / 1000 / seconds);
  return Array.from({ length: bars }, (_, i) => (last - bars + 1 + i) * seconds);
}

/** Alerts raised over time. The server counts one block of them at a time, and only the newest block can change. */
export function Activity({ profile, isCard }: { profile?: string; isCard?: boolean }): JSX.Element {
  const [period, setPeriod] = useState('24 h');
  const { seconds } = PERIODS[period];
  const known = useMemo(
    () => ({ blocks: new Map<string, ActivityBlock>(), complete: new Set<string>() }),
    [profile, period],
  );
  const { isLoading, problem } = useLoad<null>(
    async (signal, show) => {
      const params = { profile, since: String(barTimes(period)[0]), seconds: String(seconds) };
      for (let before: string | undefined; before === undefined || !known.complete.has(before);) {
        const block: ActivityBlock | null = await get('activity', { ...params, before }, signal);
        if (!block) break;
        known.blocks.set(block.first, block);
        before = block.first;
        show(null);
      }
      known.complete = new Set(known.blocks.keys());
      return null;
    },
    [profile, period],
  );

  const totals = new Map<number, number>();
  for (const { counts } of known.blocks.values())
    for (const [time, alerts] of counts) totals.set(time, (totals.get(time) ?? 0) + alerts);
  const times = barTimes(period);
  const counts = times.map((time) => totals.get(time) ?? 0);
  const total = `${count(counts.reduce((a, b) => a + b))} raised`;
  return (
    <div class={isCard ? 'activity card' : 'activity'}>
      <div class="row">
        <strong class="grow">
          {total}
          {isLoading && <span class="muted"> so far…</span>}
        </strong>
        <Tabs
          label="Period"
          value={period}
          choices={Object.keys(PERIODS).map((name) => [name, name])}
          onChange={setPeriod}
        />
      </div>
      <LoadTrouble problem={problem} />
      <Bars label={`${total} in the last ${period}`} times={times} counts={counts} seconds={seconds} />
    </div>
  );
}
