import type { Client } from '../../database/database.js';
import { distinctAdvice } from './advice.js';
import { type Analysis, analysisOf, analyzeQuery } from './analysis.js';
import { preparePattern } from './pattern-subject.js';
import { compareRows, countRows, refuseDuplicateKeys, sampleRows } from './present.js';
import { planReplay } from './replay.js';
import { Session } from './session.js';
import { prepareSubject, type Subject } from './subject.js';
import type { BacktestEvent, BacktestOptions, BacktestResult, Day } from './types.js';

const MAX_SAMPLES = 10_000;

function prepare(session: Session, analysis: Analysis): Promise<Subject> {
  return analysis.pattern
    ? preparePattern(session, { ...analysis, pattern: analysis.pattern })
    : prepareSubject(session, analysis);
}

/**
 * Shows what a query would do as a profile, with the rights of the connected role.
 * It stores nothing, sends nothing and needs no engine.
 * `client` is one connection, outside a transaction, that nothing else uses meanwhile.
 */
export async function* backtest(client: Client, options: BacktestOptions): AsyncGenerator<BacktestEvent, void> {
  const { against, samples: wanted = 10, signal } = options;
  const times = [options.time ?? []].flat();
  if (!Number.isInteger(wanted) || wanted < 0 || wanted > MAX_SAMPLES)
    throw new RangeError(`Ask for 0 to ${MAX_SAMPLES} samples.`);
  if (times.length === 0 && (options.from ?? options.to ?? options.step) !== undefined)
    throw new Error('"from", "to" and "step" belong to a replay. Name its time column too.');
  const session = new Session(client, signal);
  const reader = session.reader();

  yield { type: 'progress', stage: 'checking', done: 0, total: 1 };
  const before = against === undefined ? undefined : await session.cancellable(() => analysisOf(client, against));
  // An edit keeps the profile's key unless it gives another.
  const key = options.key === undefined ? before?.key : options.key;
  const subject = await prepare(session, await session.cancellable(() => analyzeQuery(client, { ...options, key })));
  const replay = times.length > 0 ? await planReplay(reader, subject, times, options) : undefined;
  const plan = { ...subject.plan, indexes: distinctAdvice([...subject.plan.indexes, ...(replay?.indexes ?? [])]) };
  yield { type: 'partial', result: plan };

  yield { type: 'progress', stage: 'running', done: 0, total: 1 };
  const samples = await sampleRows(reader, subject, wanted);
  yield { type: 'partial', result: { samples } };
  const count = samples.length < wanted ? samples.length : await countRows(reader, subject);
  await refuseDuplicateKeys(reader, subject);
  yield { type: 'partial', result: { count } };
  let result: BacktestResult = { ...plan, count, samples };

  if (before && against !== undefined) {
    yield { type: 'progress', stage: 'comparing', done: 0, total: 1 };
    const difference = { against, ...(await compareRows(session, await prepare(session, before), subject, wanted)) };
    yield { type: 'partial', result: { difference } };
    result = { ...result, difference };
  }

  if (replay) {
    const { total, caveats } = replay;
    const all: Day[] = [];
    yield { type: 'progress', stage: 'replaying', done: 0, total };
    for await (const { days, done } of replay.run()) {
      for (const day of days) all.push(day);
      if (days.length > 0) yield { type: 'partial', result: { days } };
      yield { type: 'progress', stage: 'replaying', done, total };
    }
    result = { ...result, days: all, caveats };
  }
  yield { type: 'final', result };
}
