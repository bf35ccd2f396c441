import { expect } from 'chai';
import type { Database, Row } from '../support/database.js';
import { eventually } from './wait.js';

/** The data of a profile's open alerts, as they are now. */
export async function openRows(db: Database, name: string) {
  return (await db.alerts(name)).filter(({ open }) => open).map(({ data }) => data);
}

/** A profile's events after a sync, each as its kind and the values of `columns`: 'raised 1 5'. */
export async function story(db: Database, name: string, ...columns: string[]) {
  await db.sync();
  return (await db.events(name)).map(({ kind, data }) =>
    [kind, ...columns.map((column) => String(data[column]))].join(' '),
  );
}

export async function expectOpen(db: Database, name: string, rows: Row[]) {
  await expectActive(db, name);
  expect(await openRows(db, name)).to.have.deep.members(rows);
}

/** The law, for a backfilled profile: after a sync its open alerts are the rows of `query`, by default its own. */
export async function expectAgreement(db: Database, name: string, query?: string) {
  await expectActive(db, name);
  const [profile] = await db.sql<{ query: string }>('SELECT query FROM argus.profiles WHERE name = $1', [name]);
  expect(await db.difference(name, query ?? profile.query), `difference in ${name}`).to.equal(undefined);
}

export async function expectActive(db: Database, name: string) {
  await db.sync();
  const { state, error } = await db.status(name);
  expect(state, `${name}: ${error ?? 'state'}`).to.equal('active');
}

/** Declares the failure. It polls, since a profile that is being retried need not show as failed at every instant. */
export function expectFailure(db: Database, name: string, cause: RegExp) {
  db.expectsFailure(name, cause);
  return eventually(async () => {
    await db.sync();
    const { state, error } = await db.status(name);
    expect(state).to.equal('failed');
    expect(error).to.match(cause);
  });
}

/** Polls, since `sync` waits neither for a failed profile nor for an engine to appear. */
export function expectRecovery(db: Database, name: string, query?: string) {
  return eventually(() => expectAgreement(db, name, query));
}

/** A profile is turned down, either by the statement that registers it or by the engine. */
export async function expectTurnedDown(db: Database, name: string, registration: Promise<unknown>, cause: RegExp) {
  await registration.then(
    () => expectFailure(db, name, cause),
    (error: Error) => expect(error.message).to.match(cause),
  );
}
