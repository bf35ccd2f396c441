import type { Client } from '../../database/database.js';
import { advice, LARGE_TABLE_ROWS } from './advice.js';
import { findTimeColumns } from './history.js';
import type { Change } from './methods.js';
import { listMoments, type Moment } from './moments.js';
import { canOpenViews } from './relations.js';
import type { Subject } from './subject.js';
import type { BacktestOptions, Day, IndexAdvice } from './types.js';

export interface Replay {
  readonly total: number;
  readonly caveats: readonly string[];
  readonly indexes: readonly IndexAdvice[];
  /** The days that have been completed, and how many of `total` moments are done. */
  run(): AsyncGenerator<{ days: Day[]; done: number }>;
}

async function* byDay(batches: AsyncGenerator<Change[]>, moments: readonly Moment[]): ReturnType<Replay['run']> {
  let [done, open, raised, resolved] = [0, 0, 0, 0];
  for await (const changes of batches) {
    const days: Day[] = [];
    for (const change of changes) {
      const { day } = moments[done++];
      open += change.raised - change.resolved;
      raised += change.raised;
      resolved += change.resolved;
      if (moments.at(done)?.day === day) continue;
      if (done > 1) days.push({ day, raised, resolved, open });
      [raised, resolved] = [0, 0];
    }
    yield { days, done };
  }
}

function caveatsFor({ analysis, relations }: Subject, { step }: BacktestOptions, isOnePass: boolean): string[] {
  return [
    (!isOnePass || analysis.pattern !== undefined) &&
      step === undefined &&
      'A match that came and went within one day is not counted. Give a shorter step to see those.',
    analysis.opaque !== null &&
      analysis.functions.length > 0 &&
      `Functions see the tables and the clock as they are now: ${analysis.functions.join(', ')}.`,
    !canOpenViews(relations) &&
      relations.some(({ isView }) => isView) &&
      'You may not read all that the views read, so they are filtered as they stand now.',
  ].filter((caveat) => caveat !== false);
}

export async function planReplay(
  client: Client,
  subject: Subject,
  names: readonly string[],
  options: BacktestOptions,
): Promise<Replay> {
  const times = await findTimeColumns(client, subject, names);
  const moments = await listMoments(client, times, options);
  const method = await subject.replay(times, moments);
  const scanned = times.filter(
    ({ relation, column }) =>
      subject.analysis.clock &&
      !method.isOnePass &&
      !relation.isView &&
      relation.rows >= LARGE_TABLE_ROWS &&
      !column.leadsIndex,
  );
  return {
    total: moments.length,
    caveats: caveatsFor(subject, options, method.isOnePass),
    indexes: scanned.map(({ relation, column }) =>
      advice(relation, [column], 'each step of the replay reads the whole table'),
    ),
    run: () => byDay(method.run(), moments),
  };
}
