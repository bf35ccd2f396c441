import { type Client, valueOf } from '../../database/database.js';
import { backtest } from '../../profiles/backtest/backtest.js';
import type {
  BacktestOptions,
  BacktestResult,
  Day,
  Difference,
  IndexAdvice,
  Rows,
} from '../../profiles/backtest/types.js';
import { isJson, report, say } from '../core/output.js';
import { counted, fields, rowTable } from './format.js';
import { Progress } from './progress.js';
import { readSource } from './source.js';

export type BacktestFlags = Pick<BacktestOptions, 'time' | 'from' | 'to' | 'step' | 'against' | 'samples'> & {
  key?: string;
};

function dayLine(day: string, ...counts: (string | number)[]): string {
  return day.padEnd(10) + counts.map((count) => String(count).padStart(10)).join('');
}

function describeRows(label: string, { count, samples }: Rows, columns?: readonly string[]): string {
  if (samples.length === 0) return `\n${label}.`;
  return `\n${label}${count > samples.length ? ', such as' : ''}:\n${rowTable(samples, columns)}`;
}

function describeDifference({ against, gained, lost, kept }: Difference, columns?: readonly string[]): string {
  return [
    `\nAgainst ${against}: ${gained.count} gained, ${lost.count} lost, ${kept} kept.`,
    ...(gained.samples.length > 0 ? [describeRows('Gained', gained, columns)] : []),
    ...(lost.samples.length > 0 ? [describeRows('Lost', lost)] : []),
  ].join('\n');
}

function describeIndex({ statement, why }: IndexAdvice): string {
  return `\nAn index would help: ${why}.\n  ${statement}`;
}

function summarize(days: readonly Day[]): string {
  if (days.length === 0) return '\nThere is no history to replay.';
  const total = days.reduce((sum, { raised }) => sum + raised, 0);
  const busiest = days.reduce((most, day) => (day.raised > most.raised ? day : most));
  const [first] = days;
  const silent = first.open - first.raised + first.resolved;
  return (
    `\n${counted(total, 'alert')} in ${counted(days.length, 'day')}` +
    (total > 0 ? `: ${(total / days.length).toFixed(1)} a day, and ${busiest.raised} on ${busiest.day}.` : '.') +
    (silent > 0 ? ` That leaves out ${counted(silent, 'row')} that matched from the start.` : '')
  );
}

/** `known` is what has been printed before. */
function printPart(part: Partial<BacktestResult>, known: Partial<BacktestResult>): void {
  const { strategy, reason, key, indexes = [], count, difference, days } = part;
  if (strategy) say([fields({ strategy, reason, key: key?.join(', ') }), ...indexes.map(describeIndex)].join('\n'));
  if (count !== undefined)
    say(
      describeRows(`It returns ${counted(count, 'row')} now`, { count, samples: known.samples ?? [] }, known.columns),
    );
  if (difference) say(describeDifference(difference, known.columns));
  if (days && !known.days) say(`\n${dayLine('day', 'raised', 'resolved', 'open')}`);
  if (days) say(days.map(({ day, raised, resolved, open }) => dayLine(day, raised, resolved, open)).join('\n'));
}

export async function runBacktest(client: Client, argument: string, flags: BacktestFlags): Promise<void> {
  const { name, query, origin, key } = await readSource(argument, flags.key);
  // The file may be the mending of a profile that cannot be run.
  const against =
    flags.against ??
    (await valueOf<string | undefined>(
      client,
      "SELECT name FROM argus.profile_status WHERE name = $1 AND state <> 'failed'",
      [name],
    ));
  const progress = new Progress();
  const known: Partial<BacktestResult> = {};
  try {
    for await (const event of backtest(client, { ...flags, query, origin, key, against })) {
      progress.clear();
      if (event.type === 'progress') {
        progress.update(event.stage, event.done, event.total);
      } else if (event.type === 'partial') {
        printPart(event.result, known);
        Object.assign(known, event.result);
      } else if (event.result.days ?? isJson()) {
        const { days = [], caveats = [] } = event.result;
        report(event.result, () => [summarize(days), ...caveats].join('\n'));
      }
    }
  } finally {
    progress.stop();
  }
}
