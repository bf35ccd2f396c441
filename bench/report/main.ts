// `npm run bench:report`: turns bench/results.json into the tables and the chart of docs/performance.md.
import { readFile, writeFile } from 'node:fs/promises';
import { runToExit } from '../../src/cli/core/exit.js';
import { drawChart } from './chart.js';
import { withFigures } from './markdown.js';
import { readResults } from './results.js';

const PAGE = new URL('../../docs/performance.md', import.meta.url);
const CHART = new URL('performance.svg', PAGE);

await runToExit(async () => {
  const results = readResults();
  if (Object.keys(results).length === 0) throw new Error('There are no results yet. Run "npm run bench" first.');
  await writeFile(PAGE, withFigures(await readFile(PAGE, 'utf8'), results));
  await writeFile(CHART, drawChart(Object.values(results)));
  console.log('Wrote docs/performance.md and docs/performance.svg.');
});
