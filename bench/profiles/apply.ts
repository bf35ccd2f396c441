import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { applyProfiles, listProfiles, readProfiles } from '../../src/profiles/index.js';
import { install } from '../harness/engine.js';
import { milliseconds, ratio, type Scenario } from '../harness/figures.js';
import { elapsed } from '../harness/timing.js';

export const apply: Scenario = {
  title: 'Applying 10,000 files',
  method:
    'From reading the folder to the commit, with no engine running, against one INSERT of the same profiles. ' +
    'Timed once.',
  async run(bench) {
    const profiles = Array.from({ length: bench.scaled(10_000) }, (_, i) => ({
      name: `p${i}`,
      query: `SELECT id FROM t WHERE k = ${i} AND v > 10`,
    }));
    const [plain, applied] = [await bench.lab(), await bench.lab()];
    for (const lab of [plain, applied]) {
      await lab.sql('CREATE TABLE t (id int PRIMARY KEY, k int, v int)');
      await install(lab.url);
    }
    const folder = mkdtempSync(join(tmpdir(), 'argus-bench-'));
    const client = new pg.Client(applied.url);
    try {
      await client.connect();
      for (const { name, query } of profiles)
        writeFileSync(join(folder, `${name}.sql`), `-- severity: high\n${query}\n`);
      const expecting = (expected: string) => async (): Promise<void> => {
        const edits = await applyProfiles(client, readProfiles(folder), { prune: true });
        if (edits.filter(({ action }) => action === expected).length !== profiles.length)
          throw new Error(`Not every profile was ${expected}.`);
      };
      const insert = await elapsed(() => plain.submit(profiles));
      const first = await elapsed(expecting('created'));
      return [
        milliseconds('all new', first),
        ratio('against one INSERT', first, insert, { atMost: 1.5 }),
        milliseconds('none changed', await elapsed(expecting('unchanged'))),
        milliseconds('listing them', await elapsed(() => listProfiles(client))),
      ];
    } finally {
      await client.end();
      rmSync(folder, { recursive: true });
    }
  },
};
