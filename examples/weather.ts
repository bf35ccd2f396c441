// From real rows, through a model, to an alert: node --import tsx examples/weather.ts
// The weather is NOAA's daily record for Seattle and New York, by way of vega-datasets
// (https://github.com/vega/vega-datasets).
import { createReadStream } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import pg from 'pg';
import { from as copyFrom } from 'pg-copy-streams';
import { runToExit } from '../src/cli/core/exit.js';
import { stopSignal, unlessStopped } from '../src/cli/core/signals.js';
import { startTemporary } from '../src/embedded/temporary.js';
import { startEngine } from '../src/index.js';

const DATA = join(dirname(createRequire(import.meta.url).resolve('vega-datasets')), '../data/weather.csv');

const STREAM = `
  SELECT location, day, weather, temp_min, naive_bayes(weather, precipitation, temp_max, temp_min, wind)
         OVER (PARTITION BY location) AS predicted
  FROM days`;

const PROFILE = `
  SELECT location, day, temp_min, predicted FROM argus_streams.expected
  WHERE weather = 'snow' AND predicted <> 'snow' AND day >= '2015-01-01'`;

async function perform(client: pg.Client): Promise<void> {
  console.log(
    `A model of each city's weather:${STREAM}\n\nAn alert for snow that it took for something else:${PROFILE}\n`,
  );
  await client.query(
    `CREATE TABLE days (location text, day date, precipitation float8, temp_max float8, temp_min float8, wind float8,
                        weather text)`,
  );
  await client.query(`INSERT INTO argus.streams (name, query) VALUES ('expected', $1)`, [STREAM]);
  await client.query('CALL argus.sync()');
  await client.query(`INSERT INTO argus.profiles (name, query) VALUES ('surprising_snow', $1)`, [PROFILE]);

  await pipeline(createReadStream(DATA), client.query(copyFrom('COPY days FROM STDIN (FORMAT csv, HEADER)')));
  await client.query('CALL argus.sync()');

  const alerts = await client.query<{ profile: string; data: string }>(
    `SELECT profile, data::text FROM argus.alerts ORDER BY data ->> 'day'`,
  );
  for (const { profile, data } of alerts.rows) console.log(`raised  ${profile}  ${data}`);
  console.table(
    (
      await client.query(`
    SELECT partition ->> 'location' AS location, rows::integer AS days, round(accuracy::numeric, 3)::float8 AS accuracy,
           round(baseline::numeric, 3)::float8 AS "same as yesterday"
    FROM argus.models ORDER BY 1`)
    ).rows,
  );
}

await runToExit(async () => {
  void stopSignal();
  const server = await startTemporary();
  try {
    const [engine, client] = [await startEngine({ databaseUrl: server.url }), new pg.Client(server.url)];
    await client.connect();
    await unlessStopped(perform(client)).finally(() => Promise.all([client.end(), engine.stop()]));
  } finally {
    await server.destroy();
  }
});
