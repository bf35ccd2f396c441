import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Client } from '../../database/database.js';
import type { AlertFilter } from '../../profiles/alerts.js';
import { parseCount } from '../core/arguments.js';
import { define, run } from '../workflow/define.js';
import type * as Triage from '../workflow/triage.js';

function parseId(text: string): string {
  if (!/^\d{1,18}$/.test(text))
    throw new InvalidArgumentError('Give the number of an alert, as "argus alerts" shows it.');
  return text;
}

function parseIds(text: string, earlier: string[] = []): string[] {
  return earlier.concat(text.split(',').map((id) => parseId(id.trim())));
}

export function addTriageCommands(program: Command): void {
  const load = (): Promise<typeof Triage> => import('../workflow/triage.js');
  const act = (ids: string[], work: (code: typeof Triage, client: Client) => Promise<void>): Promise<void> =>
    run(program, load(), (code, client) => code.showAfter(client, ids, work(code, client)));
  const IDS = 'one alert, or several with commas between';

  define(
    program,
    'alerts',
    'list the alerts that are neither resolved nor closed, or show one with its history',
    'argus alerts --profile large_wire --state new',
    'argus alerts 17',
  )
    .argument('[id]', 'the alert to show', parseId)
    .option('--profile <name>', 'only those of a profile')
    .option('--severity <severity>', 'only those of a severity')
    .addOption(
      new Option('--state <state>', 'only those in a state of triage').choices(['new', 'acknowledged', 'closed']),
    )
    .option('--assignee <name>', 'only those assigned to someone')
    .option('--all', 'resolved and closed ones too')
    .option('--before <id>', 'only those older than an alert', parseId)
    .option('--limit <count>', 'how many to list, newest first', parseCount, 50)
    .action((id: string | undefined, filter: AlertFilter) =>
      run(program, load(), ({ list, show }, client) => (id === undefined ? list(client, filter) : show(client, id))),
    );

  define(program, 'ack', 'acknowledge alerts', 'argus ack 17 18')
    .alias('acknowledge')
    .argument('<ids...>', 'the alerts', parseIds)
    .action((ids: string[]) => act(ids, ({ acknowledge }, client) => acknowledge(client, ids)));

  define(program, 'assign', 'hand alerts to someone', 'argus assign 17,18 fraud-desk')
    .argument('<ids>', IDS, parseIds)
    .argument('<assignee>', 'any name, or "" for nobody')
    .action((ids: string[], assignee: string) => act(ids, ({ assign }, client) => assign(client, ids, assignee)));

  define(program, 'note', "add a remark to alerts' history", 'argus note 17 "asked the branch for the invoice"')
    .argument('<ids>', IDS, parseIds)
    .argument('<text>', 'the remark')
    .action((ids: string[], text: string) => act(ids, ({ note }, client) => note(client, ids, text)));

  define(
    program,
    'close',
    'end the work on alerts; each stays in argus.alerts until its row leaves the result',
    'argus close 17 "false positive"',
  )
    .argument('<ids>', IDS, parseIds)
    .argument('<reason>', 'why')
    .action((ids: string[], reason: string) => act(ids, ({ close }, client) => close(client, ids, reason)));

  define(program, 'reopen', 'make closed or acknowledged alerts new again', 'argus reopen 17')
    .argument('<ids...>', 'the alerts', parseIds)
    .action((ids: string[]) => act(ids, ({ reopen }, client) => reopen(client, ids)));
}
