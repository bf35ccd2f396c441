import { type Command, Option } from 'commander';
import { parseCount } from '../core/arguments.js';
import type * as Destinations from '../receiving/destinations.js';
import { parseDuration, repeated, withFilters, withNoiseOptions } from '../receiving/options.js';
import { define, run } from '../workflow/define.js';

const KINDS = ['webhook', 'slack', 'alertmanager'];

function withSettings(target: Command): Command {
  return withNoiseOptions(withFilters(target))
    .addOption(repeated('--event <kind>', 'only this kind of event: raised, updated or resolved'))
    .addOption(repeated('--header <name:value>', 'add a header to each request'))
    .addOption(repeated('--label <name=value>', 'add a label to each alert, for Alertmanager'))
    .option('--timeout <duration>', 'how long to wait for an answer', parseDuration)
    .option('--resend <duration>', 'how often Alertmanager is sent the open alerts again', parseDuration)
    .option('--concurrency <count>', 'how many requests may be in progress', parseCount);
}

export function addDestinationCommands(program: Command): void {
  const load = (): Promise<typeof Destinations> => import('../receiving/destinations.js');
  const destination = define(
    program,
    'destination',
    'send alerts to webhooks, Slack and Alertmanager',
    'argus destination add pager https://example.com/hooks/argus',
    'argus destination test pager',
  );

  withSettings(
    define(
      destination,
      'add <name>',
      'send alerts to a URL from now on',
      'argus destination add pager https://example.com/hooks/argus --severity critical --hold 1m',
      'argus destination add prometheus http://localhost:9093 --kind alertmanager',
    ),
  )
    .argument(
      '[url]',
      'where to send them (default: ARGUS_DESTINATION_URL, which keeps it out of the list of processes)',
    )
    .addOption(new Option('--kind <kind>', 'what is at the URL').choices(KINDS).default('webhook'))
    .addOption(
      new Option('--secret <secret>', 'sign with this secret, and not with a new one').env('ARGUS_WEBHOOK_SECRET'),
    )
    .option('--backfill', 'also send the alerts that are open now (the default for Alertmanager)')
    .option('--no-backfill', 'send only new alerts')
    .action((name: string, url: string | undefined, flags: Destinations.AddFlags) =>
      run(program, load(), ({ add }, client) => add(client, name, url, flags)),
    );

  withSettings(
    define(
      destination,
      'set <name>',
      'change a destination, and try its failed messages again; a header or label with no value is removed',
      'argus destination set pager --cooldown 30m',
      'argus destination set pager --enable',
    ),
  )
    .option('--url <url>', 'where to send alerts')
    .option('--secret <secret>', 'sign with this secret')
    .addOption(new Option('--all', 'send every profile and severity').conflicts(['profile', 'severity']))
    .addOption(new Option('--enable', 'send again, starting with what it has missed').conflicts('disable'))
    .option('--disable', 'send nothing for now')
    .action((name: string, flags: Destinations.SetFlags) =>
      run(program, load(), ({ set }, client) => set(client, name, flags)),
    );

  define(
    destination,
    'remove <name>',
    'remove a destination, with the record of its deliveries',
    'argus destination remove pager',
  )
    .option('--force', 'even if it has messages yet to be delivered')
    .action((name: string, flags: { force?: boolean }) =>
      run(program, load(), ({ remove }, client) => remove(client, name, flags)),
    );

  define(
    destination,
    'list',
    'show each destination and how it is doing, with no URL or secret',
    'argus destination list',
  ).action(() => run(program, load(), ({ list }, client) => list(client)));

  define(
    destination,
    'test <name>',
    'send a made-up alert now; exit 1 unless it is accepted',
    'argus destination test pager',
  ).action((name: string) => run(program, load(), ({ test }, client) => test(client, name)));

  define(destination, 'retry <name>', 'try its failed messages again now', 'argus destination retry pager').action(
    (name: string) => run(program, load(), ({ retry }, client) => retry(client, name)),
  );
}
