// Each command loads its code when it runs, so that `--help` and mistakes are answered at once.
import { createRequire } from 'node:module';
import { Command, Option } from 'commander';
import { addConsoleCommands } from './commands/console.js';
import { addEngineCommands, addInspectingCommands } from './commands/engine.js';
import { addLoadingCommands } from './commands/loading.js';
import { addProfileCommands } from './commands/profiles.js';
import { addReceivingCommands } from './commands/receiving.js';
import { addStreamCommands } from './commands/streams.js';
import { addTriageCommands } from './commands/triage.js';
import { redact } from './core/errors.js';
import { reportError } from './core/exit.js';
import { useJson } from './core/output.js';

const GROUPS = {
  'Run Argus:': [addEngineCommands, addConsoleCommands],
  'Write and check profiles:': [addProfileCommands, addInspectingCommands],
  'Triage alerts:': [addTriageCommands],
  'Receive alerts:': [addReceivingCommands],
  'Streams and documents:': [addStreamCommands, addLoadingCommands],
};

const EXAMPLE = `
Example:
  $ export DATABASE_URL=postgres://app@localhost/shop
  $ argus install
  $ argus run &
  $ psql $DATABASE_URL
  => INSERT INTO argus.profiles (name, query)
     VALUES ('large_wire', 'SELECT id, amount FROM transfers WHERE amount > 1000000');
  => INSERT INTO transfers (id, amount) VALUES (1, 2500000);
  => CALL argus.sync();
  => SELECT profile, data FROM argus.alerts;

With no database at hand, try "argus demo" or "argus run --embedded".`;

function outputError(text: string, write: (text: string) => void): void {
  reportError(text.replace(/^error: /, '').trim());
  write(redact(text));
}

export function createProgram(): Command {
  const { version } = createRequire(import.meta.url)('pg-argus/package.json') as { version: string };
  const program = new Command('argus')
    .description('Standing SQL queries on plain PostgreSQL: insert a query, get alerts.')
    .version(version)
    .option('--database-url <url>', 'the database (default: DATABASE_URL, then the PG* variables)')
    .addOption(
      new Option('--embedded', 'keep a PostgreSQL in ./.argus instead, and print its URL').conflicts('databaseUrl'),
    )
    .option('--json', 'print results and errors as JSON')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError })
    .showHelpAfterError('Run "argus --help" for usage.')
    .addHelpText('after', EXAMPLE);
  useJson(false);
  // As soon as it is read, so that a mistake in the rest of the line is reported in JSON too.
  program.on('option:json', () => useJson(true));
  for (const [heading, adders] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const add of adders) add(program);
  }
  return program.commandsGroup('Help:').helpCommand(true);
}
