// What `npm start` runs. The flights are real: on-time reports collected by the U.S. Bureau of Transportation
// Statistics, as sampled in the vega-datasets package (https://github.com/vega/vega-datasets).
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { runToExit } from '../src/cli/core/exit.js';
import type { DemoRound, Demo } from '../src/demo/demo.js';
import { play } from '../src/demo/play.js';

const DATA = join(dirname(createRequire(import.meta.url).resolve('vega-datasets')), '../data/flights-20k.json');

const INSERT = `
  INSERT INTO flights (departs, delay, distance, origin, destination)
  SELECT * FROM json_to_recordset($1) AS f (date timestamp, delay integer, distance integer, origin text,
                                            destination text)`;

function* days(): Iterable<DemoRound> {
  const byDay = new Map<string, object[]>();
  for (const flight of JSON.parse(readFileSync(DATA, 'utf8')) as { date: string }[]) {
    const day = flight.date.slice(0, 10).replaceAll('/', '-');
    byDay.set(day, [...(byDay.get(day) ?? []), flight]);
  }
  for (const [label, flown] of byDay) yield { label, statement: { text: INSERT, values: [JSON.stringify(flown)] } };
}

const flights: Demo = {
  introduction:
    'Replaying 20,000 real US flights of early 2001, a day at a time.\nData: U.S. ' +
    'Bureau of Transportation Statistics, by way of vega-datasets.',
  schema: `
    CREATE TABLE flights (
      id          integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      departs     timestamp NOT NULL,
      delay       integer NOT NULL,
      distance    integer NOT NULL,
      origin      text NOT NULL,
      destination text NOT NULL
    )`,
  profiles: [
    {
      name: 'five_hours_late',
      description: 'a flight delayed by more than five hours',
      query: `
  SELECT id, origin, destination, delay FROM flights WHERE delay > 300`,
    },
    {
      name: 'knock_on_delay',
      description: 'a very late flight, then another out of the airport that it flew to',
      query: `
  SELECT a.id AS inbound, b.id AS outbound, b.origin AS airport, b.delay
  FROM flights a JOIN flights b ON b.origin = a.destination
  WHERE a.delay > 150 AND b.delay > 0.75 * a.delay
    AND b.departs BETWEEN a.departs AND a.departs + interval '6 hours'`,
    },
    {
      name: 'bad_day_at_airport',
      description: 'five or more flights from one airport over an hour late in a day',
      query: `
  SELECT origin, departs::date AS day, count(*) AS late, max(delay) AS worst
  FROM flights WHERE delay > 60
  GROUP BY origin, departs::date HAVING count(*) >= 5`,
    },
  ],
  batches: days,
};

await runToExit(() => play(flights));
