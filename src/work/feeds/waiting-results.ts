// The output of a feed that is built in pieces. It waits in a table for the last of them.
import { remember } from '../../../common/collections.js';
import type { Results } from '../../../patterns/feed/feed.js';
import { tooManyMatches } from '../../../patterns/feed/partition-run.js';
import { BATCH_BYTES, cutBySize } from '../../../values/size.js';
import { type Client, rowsOf } from '../../database/database.js';

export class WaitingResults {
  constructor(
    readonly client: Client,
    readonly table: string,
  ) {}

  async create(): Promise<void> {
    await this.client.query(`CREATE UNLOGGED TABLE ${this.table} (profile bigint, output text, weight integer)`);
  }

  /** All must fit in memory at the end, so a profile may have no more than in a build that is one piece. */
  async add(results: Results, maxMatches: number): Promise<void> {
    const { client, table } = this;
    for (const [profile, rows] of results)
      for (const some of cutBySize([...rows], ([output]) => output.length, BATCH_BYTES / 2)) {
        const values = [profile, some.map(([output]) => output), some.map(([, weight]) => weight)];
        await client.query(`INSERT INTO ${table} SELECT $1, * FROM unnest($2::text[], $3::integer[])`, values);
      }
    const overfull = await rowsOf<{ profile: number }>(
      client,
      `SELECT profile::float8 FROM ${table} GROUP BY 1 HAVING count(*) > $1 LIMIT 1`,
      [2 * maxMatches],
    );
    if (overfull.length > 0) throw tooManyMatches(maxMatches, overfull[0].profile);
  }

  async all(): Promise<Results> {
    const results: Results = new Map();
    const rows = await rowsOf<{ profile: number; output: string; weight: number }>(
      this.client,
      `SELECT profile::float8, output, weight FROM ${this.table}`,
    );
    for (const { profile, output, weight } of rows) {
      const known = remember(results, profile, () => new Map<string, number>());
      known.set(output, (known.get(output) ?? 0) + weight);
    }
    return results;
  }
}
