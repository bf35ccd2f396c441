import { expect } from 'chai';
import type pg from 'pg';

/** Asserts that the work fails with a matching message, and returns the error. */
export async function refusal(work: Promise<unknown>, message: RegExp): Promise<pg.DatabaseError> {
  const error = await work.then(
    () => expect.fail(`expected an error like ${message}`),
    (thrown: pg.DatabaseError) => thrown,
  );
  expect(error.message).to.match(message);
  return error;
}
