import pg from 'pg';
import { stopSignal, unlessStopped } from '../cli/core/signals.js';
import { startTemporary } from '../embedded/temporary.js';
import { startEngine } from '../service/engine.js';
import type { Demo } from './demo.js';

interface AlertEvent {
  seq: string;
  kind: string;
  profile: string;
  data: string;
}

async function register(client: pg.Client, demo: Demo): Promise<void> {
  for (const { name, description, query } of demo.profiles) {
    await client.query('INSERT INTO argus.profiles (name, description, query) VALUES ($1, $2, $3)', [
      name,
      description,
      query,
    ]);
    console.log(`${name}: ${description}\n${query.replace(/^\n/, '')}\n`);
  }
}

/** Reads the events as any consumer would: by asking for those after the last one seen. */
async function replay(client: pg.Client, demo: Demo): Promise<number> {
  const width = Math.max(...demo.profiles.map(({ name }) => name.length));
  let last = '0';
  let rows = 0;
  for (const { label, statement } of demo.batches()) {
    rows += (await client.query(statement)).rowCount ?? 0;
    await client.query('CALL argus.sync()');
    const events = await client.query<AlertEvent>(
      'SELECT seq, kind, profile, data::text FROM argus.alert_events WHERE seq > $1 ORDER BY seq',
      [last],
    );
    for (const { seq, kind, profile, data } of events.rows) {
      console.log(`${label}  ${kind.padEnd('resolved'.length)}  ${profile.padEnd(width)}  ${data}`);
      last = seq;
    }
  }
  return rows;
}

async function summarize(client: pg.Client, written: number): Promise<void> {
  const { rows } = await client.query<{ name: string; strategy: string; error: string | null; raised: string }>(`
    SELECT name, strategy, error, (SELECT count(*) FROM argus.alerts WHERE profile = name) AS raised
    FROM argus.profile_status ORDER BY name`);
  console.log(`\nAfter ${written.toLocaleString('en-US')} rows:`);
  for (const { name, strategy, error, raised } of rows) {
    if (error !== null) throw new Error(`The profile ${name} failed: ${error}`);
    console.log(`  ${name} (${strategy}) raised ${raised}`);
  }
}

async function perform(databaseUrl: string, demo: Demo): Promise<void> {
  const client = new pg.Client(databaseUrl);
  await client.connect();
  try {
    await client.query(demo.schema);
    await unlessStopped(register(client, demo));
    await summarize(client, await unlessStopped(replay(client, demo)));
  } finally {
    await client.end();
  }
}

/** Plays a demo on a throwaway PostgreSQL, printing alerts as they fire. */
export async function play(demo: Demo): Promise<void> {
  void stopSignal();
  console.log(`${demo.introduction}\n`);
  const server = await startTemporary();
  try {
    const engine = await startEngine({ databaseUrl: server.url });
    await perform(server.url, demo).finally(() => engine.stop());
  } finally {
    await server.destroy();
  }
}
