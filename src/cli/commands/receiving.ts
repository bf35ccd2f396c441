import { type Command, InvalidArgumentError } from 'commander';
import type { HistoryFilter } from '../../delivery/deliveries.js';
import { parseCount } from '../core/arguments.js';
import { withDatabase } from '../core/database.js';
import { withFilters } from '../receiving/options.js';
import type { TailFlags } from '../receiving/tail.js';
import { define, run } from '../workflow/define.js';
import { addDestinationCommands } from './destinations.js';
import { addNoiseCommands, addSilenceCommands } from './noise.js';

function parseSeq(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give the seq of an event, or 0 for all of them.');
  return Number(text);
}

function addReading(program: Command): void {
  withFilters(
    define(
      program,
      'tail',
      'print alerts as they are raised, updated and resolved',
      `argus tail --profile 'fraud_*'`,
      'argus tail --json --consumer archive --no-follow >> alerts.jsonl',
    ),
  )
    .option('--consumer <name>', 'go on from where this consumer was, creating it if need be')
    .option('--after <seq>', 'start after this event, or from the first with 0 (default: the present)', parseSeq)
    .option('--no-follow', 'exit when there is nothing more to print; with no --consumer or --after, print all history')
    .option('--limit <count>', 'exit after this many events', parseCount)
    .action((flags: TailFlags) =>
      withDatabase(program.opts(), async (url) => (await import('../receiving/tail.js')).tail(url, flags)),
    );

  const consumer = define(
    program,
    'consumer',
    'list and remove named readers of alerts',
    'argus tail --consumer archive',
    'argus consumer list',
  );

  define(consumer, 'list', 'show each consumer, and how far behind it is', 'argus consumer list').action(() =>
    run(program, import('../receiving/consumers.js'), ({ list }, client) => list(client)),
  );

  define(
    consumer,
    'remove <name>',
    'forget a consumer, so that no history is kept for it',
    'argus consumer remove archive',
  ).action((name: string) =>
    run(program, import('../receiving/consumers.js'), ({ remove }, client) => remove(client, name)),
  );
}

function withHistoryFilter(target: Command): Command {
  return target
    .option('--destination <name>', 'only for this destination')
    .option('--alert <id>', 'only for this alert', parseCount)
    .option('--limit <count>', 'how many to list, newest first', parseCount, 50);
}

function addHistory(program: Command): void {
  withHistoryFilter(
    define(
      program,
      'attempts',
      'show the attempts to deliver alerts, and how each ended',
      'argus attempts --destination pager --failed',
    ),
  )
    .option('--failed', 'only those that failed')
    .action((filter: HistoryFilter) =>
      run(program, import('../receiving/history.js'), ({ attempts }, client) => attempts(client, filter)),
    );

  withHistoryFilter(
    define(program, 'withheld', 'show what destinations were not sent, and why', 'argus withheld --alert 1042'),
  ).action((filter: HistoryFilter) =>
    run(program, import('../receiving/history.js'), ({ withheld }, client) => withheld(client, filter)),
  );
}

export function addReceivingCommands(program: Command): void {
  for (const add of [addReading, addDestinationCommands, addHistory, addSilenceCommands, addNoiseCommands])
    add(program);
}
