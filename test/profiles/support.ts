import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type pg from 'pg';
import { backtest, type BacktestOptions } from '../../src/profiles/index.js';
import { Database } from '../support/database.js';

/** One database for a whole block, with two analysts who may read its tables, and a reader. */
export function useTeam(schema: string) {
  const db = new Database();
  const team = { db } as { db: Database } & Record<'installer' | 'ann' | 'bob' | 'reader', pg.Client>;
  before('create a database', async () => {
    await db.open();
    await db.sql(schema);
    await db.install();
    team.installer = await db.connect();
    for (const name of ['ann', 'bob', 'reader'] as const) {
      const role = await db.createRole(`${db.name}_${name}`);
      await db.sql(
        `SELECT argus.grant_${name === 'reader' ? 'reader' : 'analyst'}('${role}');
         GRANT SELECT ON ALL TABLES IN SCHEMA public TO ${role}`,
      );
      team[name] = await db.connect(role);
    }
  });
  after('drop the database', () => db.close());
  return team;
}

/** The function returned writes files to a new folder. */
export function useFolders() {
  let root: string;
  before(() => void (root = mkdtempSync(join(tmpdir(), 'argus-profiles-'))));
  after(() => rmSync(root, { recursive: true }));
  return (files: Record<string, string | Buffer>) => {
    const folder = mkdtempSync(join(root, 'folder-'));
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    return folder;
  };
}

export async function failure(work: Promise<unknown> | (() => unknown)) {
  try {
    await (typeof work === 'function' ? work() : work);
  } catch (error) {
    return error as Error & Record<string, unknown>;
  }
  throw new Error('It did not fail.');
}

export async function resultOf(client: pg.Client, options: BacktestOptions) {
  for await (const event of backtest(client, options)) if (event.type === 'final') return event.result;
  throw new Error('There was no final event.');
}

export async function rows(client: pg.Client, text: string) {
  return (await client.query<Record<string, unknown>>(text)).rows;
}
