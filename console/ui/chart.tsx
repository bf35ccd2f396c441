import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import { useTheme } from '../shell/theme.js';

interface Props {
  readonly label: string;
  /** The start of each bar, in seconds. */
  readonly times: readonly number[];
  readonly counts: readonly number[];
  readonly seconds: number;
  /** Show dates as they are in UTC, for bars that are calendar days. */
  readonly isCalendar?: boolean;
}

const HEIGHT = 130;
export const DAY = 86_400;
const DAY_STEPS = [1, 2, 7, 15, 30, 90, 365, 3650].map((days) => days * DAY);
const COMPACT = new Intl.NumberFormat(undefined, { notation: 'compact' });
const WHOLE_STEPS = Array.from({ length: 10 }, (_, power) => [1, 2, 5].map((digit) => digit * 10 ** power)).flat();

function options(holder: HTMLElement, seconds: number, isCalendar: boolean): uPlot.Options {
  const colour = (name: string): string => getComputedStyle(holder).getPropertyValue(name);
  const axis = {
    stroke: colour('--muted'),
    font: `11px ${getComputedStyle(holder).fontFamily}`,
    ticks: { show: false },
    grid: { stroke: colour('--line'), width: 1 },
  };
  const timeZone = isCalendar ? 'UTC' : undefined;
  const format =
    (parts: Intl.DateTimeFormatOptions) =>
    (time: number): string =>
      new Date(time * 1000).toLocaleString(undefined, { ...parts, timeZone });
  const [day, hour] = [format({ month: 'short', day: 'numeric' }), format({ timeStyle: 'short' })];
  const full = format({ dateStyle: 'medium', timeStyle: isCalendar ? undefined : 'short' });
  return {
    width: holder.clientWidth,
    height: HEIGHT,
    padding: [8, 26, 0, 0],
    tzDate: isCalendar ? (time) => uPlot.tzDate(new Date(time * 1000), 'UTC') : undefined,
    cursor: { y: false, drag: { x: false, y: false }, points: { show: false } },
    scales: {
      x: { range: (_, low, high) => [low, high + seconds] },
      y: { range: (_, _low, high) => [0, Math.max(high, 2) * 1.05] },
    },
    axes: [
      {
        ...axis,
        size: 24,
        space: 80,
        grid: { show: false },
        values: (_, ticks, _axis, _space, step) => ticks.map(step >= DAY ? day : hour),
        ...(isCalendar && { incrs: DAY_STEPS }),
      },
      {
        ...axis,
        size: 40,
        space: 24,
        incrs: WHOLE_STEPS,
        values: (_, ticks) => ticks.map((tick) => COMPACT.format(tick)),
      },
    ],
    series: [
      { label: '', value: (_, time: number | null) => (time === null ? '' : full(time)) },
      {
        label: '',
        value: (_, alerts: number | null) => alerts?.toLocaleString() ?? '',
        fill: colour('--accent'),
        width: 0,
        points: { show: false },
        paths: uPlot.paths.bars?.({ size: [0.8], align: 1 }),
      },
    ],
  };
}

export function Bars({ label, times, counts, seconds, isCalendar = false }: Props): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const theme = useTheme();
  useEffect(() => {
    const element = holder.current as HTMLElement;
    const drawn = (plot.current = new uPlot(options(element, seconds, isCalendar), [[], []], element));
    const observer = new ResizeObserver(() => drawn.setSize({ width: element.clientWidth, height: HEIGHT }));
    observer.observe(element);
    return () => {
      observer.disconnect();
      drawn.destroy();
    };
  }, [theme, seconds, isCalendar]);
  useEffect(() => plot.current?.setData([[...times], [...counts]]));
  return <div ref={holder} class="chart" role="img" aria-label={label} />;
}

/** The bars that are null come first, and are shaded as unknown. */
export function Sparkline({ label, counts }: { label: string; counts: readonly (number | null)[] }): JSX.Element {
  const most = Math.max(...counts.map(Number), 1);
  const bars = counts.map((each, i) => (each ? `M${i * 4 + 1.5} 20v${-Math.max(2, (each / most) * 20)}` : '')).join('');
  return (
    <svg class="sparkline" viewBox={`0 0 ${counts.length * 4} 21`} role="img" aria-label={label}>
      <rect width={(counts.lastIndexOf(null) + 1) * 4} height={20}>
        <title>Too many alerts to count here. Select the profile to see them all.</title>
      </rect>
      <path class="base" d={`M0 20.5h${counts.length * 4}`} />
      <path d={bars} />
    </svg>
  );
}
