// Run with: npx tsx examples/stocks.ts
// The prices are real: five companies, monthly from 2000 to 2010, from the vega-datasets package
// (https://github.com/vega/vega-datasets).
import { readFileSync } from 'node:fs';
import { runToExit } from '../src/cli/core/exit.js';
import type { DemoRound, Demo } from '../src/demo/demo.js';
import { play } from '../src/demo/play.js';

const DATA = new URL('../data/stocks.csv', import.meta.resolve('vega-datasets'));

const INSERT = 'INSERT INTO stocks SELECT * FROM json_populate_recordset(NULL::stocks, $1)';

function months(): DemoRound[] {
  const [, ...lines] = readFileSync(DATA, 'utf8').trim().split('\n');
  const prices = lines.map((line) => {
    const [symbol, date, price] = line.split(',');
    return { symbol, month: new Date(`${date} UTC`).toISOString().slice(0, 10), price };
  });
  return [...new Set(prices.map(({ month }) => month))].sort().map((label) => ({
    label,
    statement: { text: INSERT, values: [JSON.stringify(prices.filter(({ month }) => month === label))] },
  }));
}

const stocks: Demo = {
  introduction: 'Replaying ten years of real stock prices, a month at a time.\nData: vega-datasets.',
  schema: 'CREATE TABLE stocks (symbol text, month date, price numeric NOT NULL, PRIMARY KEY (symbol, month))',
  profiles: [
    {
      name: 'double_bottom',
      description: 'a W: two falls that end within 5% of each other, then a rise past the peak between them',
      query: `
  SELECT * FROM stocks MATCH_RECOGNIZE (
    PARTITION BY symbol ORDER BY month
    MEASURES top.month AS since, LAST(fall.price) AS bottom1, LAST(dip.price) AS bottom2, breakout.price AS breakout
    PATTERN (top fall+ rise+ dip+ climb*? breakout)
    DEFINE fall AS price < PREV(price), rise AS price > PREV(price),
           dip AS price < PREV(price), climb AS price > PREV(price),
           breakout AS price > LAST(rise.price) AND abs(LAST(dip.price) / LAST(fall.price) - 1) < 0.05)`,
    },
    {
      name: 'long_w',
      description: 'in K*SQL: twice over, two or more months down and two or more up',
      query: `
  SELECT symbol, FIRST(Down).month AS since, FIRST(V).LAST(Down).price AS bottom1, LAST(V).LAST(Down).price AS bottom2
  FROM stocks PARTITION BY symbol ORDER BY month
  AS PATTERN ((V: Down{2,} Up{2,})^2)
  WHERE Down.price < PREV(Down).price AND Up.price > PREV(Up).price`,
    },
  ],
  batches: months,
};

await runToExit(() => play(stocks));
