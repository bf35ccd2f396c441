import { type Command, Option } from 'commander';
import type { ProfileFilter } from '../../profiles/core/read.js';
import { parseCount } from '../core/arguments.js';
import type { BacktestFlags } from '../workflow/backtest.js';
import { define, run } from '../workflow/define.js';
import type { ShowFlags } from '../workflow/read.js';
import type { AddFlags, ApplyFlags } from '../workflow/write.js';

const LARGE_WIRE = '"SELECT id, amount FROM transfers WHERE amount > 1000000"';
const KEY = ['--key <columns>', 'the output columns that identify an alert, with commas between'] as const;
const SWITCHES = [
  ['pause', 'paused', 'stop profiles, and leave their alerts as they are'],
  ['resume', 'resumed', 'start paused profiles, which catch up with the present'],
  ['remove', 'removed', 'delete profiles; their alerts are resolved and kept'],
] as const;

function addWriting(program: Command): void {
  define(
    program,
    'add',
    'register a profile',
    `argus add large_wire ${LARGE_WIRE} --severity high`,
    'argus add profiles/large_wire.sql --replace',
  )
    .argument('<name|file>', "the profile's name, or a .sql file that gives it its own")
    .argument('[query|file]', 'a SELECT, a .sql file, or - for standard input')
    .option('--severity <severity>', 'for whoever receives the alerts')
    .option('--description <text>', 'for whoever receives the alerts')
    .option(...KEY)
    .option('--every <interval>', 'report on this timer instead of on each change')
    .option('--backfill', 'also alert on what already matches')
    .option('--paused', 'do not start it yet')
    .option('--replace', 'edit the profile of that name, if there is one')
    .option('--no-wait', 'do not follow a long build')
    .action((first: string, second: string | undefined, flags: AddFlags) =>
      run(program, import('../workflow/write.js'), ({ add }, client) => add(client, first, second, flags)),
    );

  define(
    program,
    'apply',
    'make the profiles match a folder of .sql files, in one transaction',
    'argus apply profiles --dry-run',
    'argus apply profiles --prune',
  )
    .argument('<folder>', 'each file is a query, after comments such as "-- severity: high"')
    .option('--dry-run', 'check the files and show the difference, but change nothing')
    .option('--check', 'a dry run that exits 4 if there is a difference')
    .option('--prune', 'also remove your profiles that have no file')
    .action((folder: string, flags: ApplyFlags) =>
      run(program, import('../workflow/write.js'), ({ apply }, client) => apply(client, folder, flags)),
    );

  for (const [name, done, description] of SWITCHES) {
    define(program, name, description, `argus ${name} large_wire`)
      .argument('<names...>', 'the profiles')
      .action((names: string[]) =>
        run(program, import('../workflow/write.js'), ({ switchProfiles }, client) =>
          switchProfiles(client, done, names),
        ),
      );
  }
}

function addReading(program: Command): void {
  define(program, 'list', 'list the profiles that you may see', 'argus list --state failed')
    .argument('[search]', 'part of the name')
    .addOption(
      new Option('--state <state>', 'only those in a state').choices(['pending', 'active', 'paused', 'failed']),
    )
    .action((search: string | undefined, filter: ProfileFilter) =>
      run(program, import('../workflow/read.js'), ({ list }, client) => list(client, { ...filter, search })),
    );

  define(program, 'show', "show a profile's query, settings and state", 'argus show large_wire --history')
    .argument('<name>', 'the profile')
    .option('--history', 'show each edit, and who made it')
    .addOption(new Option('--sql', 'print it as a file for "argus apply"').conflicts('history'))
    .action((name: string, flags: ShowFlags) =>
      run(program, import('../workflow/read.js'), ({ show }, client) => show(client, name, flags)),
    );

  define(
    program,
    'backtest',
    'try a query as a profile, storing and sending nothing',
    `argus backtest ${LARGE_WIRE} --time created_at`,
    'argus backtest profiles/large_wire.sql',
  )
    .argument('<query|file>', 'a SELECT, a .sql file, or - for standard input')
    .option(
      '--time <column>',
      'replay history by this column, or TABLE.COLUMN; repeat it if the tables differ',
      (column, earlier: string[] = []) => [...earlier, column],
    )
    .option('--from <day>', 'the first day to replay, as YYYY-MM-DD (default: that of the oldest row)')
    .option('--to <day>', 'the last day to replay (default: that of the newest row)')
    .option('--step <interval>', 'how often the replay looks at the result (default: at the end of each day)')
    .option(
      '--against <name>',
      'show the alerts gained and lost against a profile (default: the one named as the file is)',
    )
    .option(...KEY)
    .option('--samples <count>', 'how many rows to show (default: 10)', (text) => (text === '0' ? 0 : parseCount(text)))
    .action((source: string, flags: BacktestFlags) =>
      run(program, import('../workflow/backtest.js'), ({ runBacktest }, client) => runBacktest(client, source, flags)),
    );
}

export function addProfileCommands(program: Command): void {
  addWriting(program);
  addReading(program);
}
