import type { JSX } from 'preact';
import type { BacktestNews } from '../../src/console/core/api.js';
import { Bars, DAY } from '../ui/chart.js';
import { count } from '../ui/format.js';
import { Grid } from '../ui/grid.js';
import { Lines } from '../ui/panel.js';

export function Results({
  news: { matches, difference, days, strategy, reason, key, indexes = [], caveats = [] },
}: {
  news: BacktestNews;
}): JSX.Element {
  const figures = [
    [matches && count(matches.count), 'matching now'],
    [difference && count(difference.gained.count), 'gained'],
    [difference && count(difference.lost.count), 'lost'],
    [
      days && count(days.reduce((total, { raised }) => total + raised, 0)),
      `raised in ${count(days?.length ?? 0, 'day')}`,
    ],
    [strategy, reason ?? 'strategy'],
    [key?.join(', '), 'key'],
  ];
  return (
    <div class="results">
      <div class="figures">
        {figures.map(
          ([value, name], i) =>
            value && (
              <p key={i}>
                <strong>{value}</strong> <span>{name}</span>
              </p>
            ),
        )}
      </div>
      {days && days.length > 0 && (
        <section class="activity">
          <h3>Alerts per day, as they would have fired</h3>
          <Bars
            label="Alerts per day"
            times={days.map(({ day }) => Date.parse(day) / 1000)}
            counts={days.map(({ raised }) => raised)}
            seconds={DAY}
            isCalendar
          />
          {caveats.map((caveat) => (
            <p key={caveat} class="muted">
              {caveat}
            </p>
          ))}
        </section>
      )}
      <Lines title="Indexes that would help" lines={indexes.map(({ statement, why }) => `${statement} -- ${why}`)} />
      <Grid title="Gained" samples={difference?.gained} />
      <Grid title="Lost" samples={difference?.lost} />
      <Grid title="Matches" samples={matches} />
    </div>
  );
}
