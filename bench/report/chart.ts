import type { Figure } from '../harness/figures.js';
import { formatValue } from './format.js';
import type { Result } from './results.js';

const WIDTH = 760;
const MARGIN = 16;
const BARS_START = 290;
const LONGEST_BAR = 370;
const LINE = 24;

function text(x: number, line: number, content: string, attributes = ''): string {
  return (
    `<text x="${x}" y="${line * LINE + 4}" ${attributes}>` +
    `${content.replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</text>`
  );
}

function bar({ label, value, unit }: Figure, line: number, longest: number): string {
  const length = Math.max(1, Math.round((value / longest) * LONGEST_BAR));
  const colour = /^(Argus|every optimization)/.test(label) ? '#0969da' : '#afb8c1';
  return [
    text(BARS_START - 8, line, label, 'text-anchor="end"'),
    `<rect x="${BARS_START}" y="${line * LINE - 8}" width="${length}" height="16" fill="${colour}"/>`,
    text(BARS_START + length + 6, line, formatValue(value, unit)),
  ].join('');
}

/** One panel of bars for each scenario that has charted figures, each on a linear scale of its own. */
export function drawChart(results: Result[]): string {
  const parts: string[] = [];
  let line = 0;
  for (const { title, figures } of results) {
    const bars = figures.filter(({ charted }) => charted);
    if (bars.length === 0) continue;
    const longest = Math.max(...bars.map(({ value }) => value));
    parts.push(
      text(MARGIN, ++line, title, 'font-weight="bold"'),
      ...bars.map((figure) => bar(figure, ++line, longest)),
    );
    line += 0.5;
  }
  const height = (line + 0.5) * LINE;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" ` +
      `font-family="sans-serif" font-size="13" fill="#1f2328">`,
    '<title>Median times for one batch; shorter is better</title>',
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...parts,
    '</svg>\n',
  ].join('\n');
}
