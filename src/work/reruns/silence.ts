// Makes a rerun profile's old rows silent, as exactly as they can be had.
import type { Client } from '../../database/database.js';
import { diagnose } from '../../database/failures.js';
import { call } from '../../database/queries.js';
import { changesToUndo } from '../../log/past.js';
import type { Moment } from '../../log/timeline.js';
import { passStart } from '../../scheduler/lifecycle.js';
import type { Runtime } from '../../scheduler/runtime.js';

/** The query cannot be put in the past, whatever the rows. Silencing the present would then hide new ones. */
const NOT_FROM_ROWS = /^(42|0A|$)/;

export function warnOfLateStart({ resources, roster }: Runtime, ids: readonly number[], cause: string): void {
  const fields = { count: ids.length, profiles: roster.namesOf(ids), cause };
  resources.log.warn(fields, 'old rows cannot be told from new; the matches so far are silent');
}

/** `query` gives [key, data] rows. Once they are silent the profile needs its start no more, even if it then fails. */
export async function makeSilent(
  client: Client,
  id: number,
  query: string,
  from: Moment,
  asEngine: boolean,
): Promise<void> {
  await call(client, 'rerun', id, query, from.step, asEngine);
  await passStart(client, [id]);
}

export interface Silencing {
  readonly id: number;
  readonly sources: readonly number[];
  readonly from: Moment;
  /** Makes what it matches without some changes silent, at the time of its start. */
  inThePast(later: ReadonlyMap<number, string>): Promise<unknown>;
  inThePresent(): Promise<unknown>;
}

/**
 * If the rows at its start raise an error, those of them that remain are tried, and then the present. All is in the
 * caller's one snapshot, so no row that is mended meanwhile can make the present succeed alone.
 */
export async function silenceWhatIsOld(runtime: Runtime, client: Client, silencing: Silencing): Promise<void> {
  const { id, sources, from } = silencing;
  let cause = '';
  for (const survivorsOnly of [false, true]) {
    const later = await changesToUndo(client, sources, { step: from.step, survivorsOnly });
    await client.query('SAVEPOINT silencing');
    try {
      await silencing.inThePast(later);
      return;
    } catch (error) {
      // Running out of time counts as passing here, and the caller then sees that the limit was reached.
      const failure = diagnose(error);
      if (failure.kind === 'passing') throw error;
      await client.query('ROLLBACK TO silencing');
      cause = failure.error.code ?? '';
      if (NOT_FROM_ROWS.test(cause)) return;
      if (later.size === 0) break;
    }
  }
  await silencing.inThePresent();
  warnOfLateStart(runtime, [id], `its old rows raise an error (${cause})`);
}
