import type { Figure } from '../harness/figures.js';

export function formatValue(value: number, unit: string): string {
  const digits = value.toLocaleString(
    'en-US',
    value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
  return ['', 'x', '%'].includes(unit) ? digits + unit : `${digits} ${unit}`;
}

export function formatTarget({ value, unit, target }: Figure): string {
  if (!target) return '';
  const [bound, met] =
    'atMost' in target
      ? [`at most ${formatValue(target.atMost, unit)}`, value <= target.atMost]
      : [`at least ${formatValue(target.atLeast, unit)}`, value >= target.atLeast];
  return `${bound}: ${met ? 'met' : 'MISSED'}`;
}

export function formatForTerminal(figures: Figure[]): string {
  const width = Math.max(...figures.map(({ label }) => label.length));
  return figures
    .map((figure) =>
      ['', figure.label.padEnd(width), formatValue(figure.value, figure.unit).padStart(13), formatTarget(figure)]
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}
