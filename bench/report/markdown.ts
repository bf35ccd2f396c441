import { formatTarget, formatValue } from './format.js';
import type { Result } from './results.js';

const START = '<!-- figures:start -->';
const END = '<!-- figures:end -->';

function section(name: string, { title, method, figures }: Result, conditions: string): string {
  return [
    `### ${title}`,
    '',
    `\`npm run bench -- ${name}\`. ${method} ${conditions}`.trimEnd(),
    '',
    '| measure | figure | target |',
    '|---|--:|---|',
    ...figures.map(
      (figure) => `| ${figure.label} | ${formatValue(figure.value, figure.unit)} | ${formatTarget(figure)} |`,
    ),
  ].join('\n');
}

/**
 * Replaces what stands between the page's markers. Conditions are given once, and again wherever a scenario's differ.
 */
export function withFigures(page: string, results: Record<string, Result>): string {
  const [start, end] = [page.indexOf(START), page.indexOf(END)];
  if (start < 0 || end < start)
    throw new Error(`The page has no place for the figures. Add the lines ${START} and ${END}.`);
  const usual = Object.values(results)[0].conditions;
  const sections = Object.entries(results).map(([name, result]) =>
    section(name, result, result.conditions === usual ? '' : `Measured with ${result.conditions}.`),
  );
  return [page.slice(0, start) + START, `Measured with ${usual}.`, ...sections, page.slice(end)].join('\n\n');
}
