import { expect } from 'chai';
import type { Database, Status } from '../support/database.js';

/** As `expectAgreement` for each of some backfilled profiles, with one sync for all. */
export async function expectAllToAgree(db: Database, profiles: readonly { name: string; query: string }[]) {
  await db.sync();
  const statuses = await db.sql<Status>('SELECT name, state, error FROM argus.profile_status');
  for (const { name, query } of profiles) {
    const status = statuses.find((each) => each.name === name);
    expect(status?.state, `${name}: ${status?.error ?? 'state'}`).to.equal('active');
    expect(await db.difference(name, query), `difference in ${name}`).to.equal(undefined);
  }
}
