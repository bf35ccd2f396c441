import { type Command, Option } from 'commander';
import { RULE_TABLE, RULES } from '../../../rete/core/rules.js';
import type { RunOptions } from '../actions/run.js';
import { parseAddress, parseCount } from '../core/arguments.js';
import { briefly, type DatabaseOptions, withDatabase } from '../core/database.js';
import { isJson, report } from '../core/output.js';
import { define } from '../workflow/define.js';

const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'];

async function install(url: string): Promise<void> {
  await (await import('../../schema/install.js')).install(url);
}

function describeRules(): string {
  const width = Math.max(...RULES.map((name) => name.length));
  return ['', 'Rules:', ...RULES.map((name) => `  ${name.padEnd(width)}  ${RULE_TABLE[name].does}`)].join('\n');
}

export function addEngineCommands(program: Command): void {
  define(
    program,
    'demo',
    'catch a laundering chain in generated wire transfers, on a throwaway PostgreSQL',
    'argus demo',
  ).action(async () => {
    if (program.opts<DatabaseOptions>().databaseUrl !== undefined)
      throw new Error('The demo runs only on a throwaway PostgreSQL of its own. Leave out --database-url.');
    if (isJson()) throw new Error('The demo is a story to read, and has no JSON form. Leave out --json.');
    const [{ play }, { wires }] = await Promise.all([import('../../demo/play.js'), import('../../demo/wires.js')]);
    await play(wires);
  });

  define(
    program,
    'install',
    'create or migrate the argus schema',
    'argus install --database-url postgres://app@localhost/shop',
  ).action(() =>
    briefly(program.opts(), async (url) => {
      await install(url);
      report({ installed: true, version: program.version() }, () => 'Argus is installed and up to date.');
    }),
  );

  define(
    program,
    'run',
    'install if needed, then raise alerts until SIGINT or SIGTERM',
    'argus run --monitor 9187',
    'argus run --once',
    'argus run --aggregates ./aggregates.js',
  )
    .option('--once', 'catch up, deliver the messages that are due, and exit')
    .addOption(
      new Option('--disable-rule <rule...>', 'switch off a rule of the compiler; alerts stay the same').choices(RULES),
    )
    .addHelpText('after', describeRules)
    .option('--aggregates <file...>', 'modules that export stream aggregates of your own')
    .option('--connections <count>', 'how many connections the engine may work on', parseCount)
    .addOption(
      new Option('--log-level <level>', 'the least severe logs to write, as JSON on standard error')
        .choices(LOG_LEVELS)
        .default('info'),
    )
    .option('--monitor <[host:]port>', 'serve /health and /metrics, on loopback unless a host is given', parseAddress)
    .action((options: RunOptions) =>
      withDatabase(program.opts(), async (url) => (await import('../actions/run.js')).run(url, options), install),
    );

  define(program, 'uninstall', 'remove every trace of Argus: profiles, alerts and triggers', 'argus uninstall --yes')
    .option('-y, --yes', 'do not ask for confirmation')
    .action((options: { yes?: boolean }) =>
      briefly(program.opts(), async (url) =>
        (await import('../actions/uninstall.js')).confirmAndUninstall(url, options),
      ),
    );
}

export function addInspectingCommands(program: Command): void {
  define(
    program,
    'explain',
    "show a profile's nodes, what is stored and shared, and its delta SQL",
    'argus explain large_wire',
  )
    .argument('<name>', 'the profile')
    .action((name: string) =>
      briefly(program.opts(), async (url) => (await import('../actions/inspect.js')).explainAndReport(url, name)),
    );

  define(
    program,
    'verify',
    'compare open alerts with a fresh run of the query; exit 1 on a difference',
    'argus verify',
    'argus verify large_wire --repair',
  )
    .argument('[name]', 'the profile (default: all)')
    .option('--repair', 'mend the differences')
    .action((name: string | undefined, { repair }: { repair?: boolean }) =>
      briefly(program.opts(), async (url) =>
        (await import('../actions/inspect.js')).verifyAndReport(url, { name, repair }),
      ),
    );
}
