import { type Command, InvalidArgumentError } from 'commander';
import { parseCount } from '../core/arguments.js';
import type * as Noise from '../receiving/noise.js';
import { type NoiseFlags, parseDuration, withNoiseOptions } from '../receiving/options.js';
import { define, run } from '../workflow/define.js';

const load = (): Promise<typeof Noise> => import('../receiving/noise.js');

/** The text is passed on, so that its numbers stay exact. */
function checkObject(text: string): string {
  try {
    if (/^\s*\{/.test(text) && JSON.parse(text)) return text;
  } catch {
    // The remedy is the same.
  }
  throw new InvalidArgumentError(`Give a JSON object, such as '{"account": 42}'.`);
}

export function addSilenceCommands(program: Command): void {
  const group = define(
    program,
    'silence',
    'keep alerts from destinations for a while',
    'argus silence add large_wire --for 2h',
    'argus silence list',
  );

  define(
    group,
    'add <profile>',
    'silence a profile, or a pattern with *; what is still open at the end is sent then',
    `argus silence add large_wire --for 2h --match '{"account": 42}' --reason 'known payroll run'`,
  )
    .requiredOption('--for <duration>', 'how long, such as 30m, 2h or 1d', parseDuration)
    .option('--match <json>', 'only the alerts whose data contains this', checkObject)
    .option('--from <time>', 'when it starts (default: now)')
    .option('--reason <text>', 'why')
    .action(
      (
        profile: string,
        { for: duration, from: startsAt, ...rest }: { for: string; from?: string; match?: string; reason?: string },
      ) => run(program, load(), ({ silence }, client) => silence(client, { profile, duration, startsAt, ...rest })),
    );

  define(group, 'list', 'show the silences that have not ended', 'argus silence list')
    .option('--expired', 'also those that have')
    .action((flags: { expired?: boolean }) =>
      run(program, load(), ({ showSilences }, client) => showSilences(client, flags)),
    );

  define(group, 'remove', 'end a silence now', 'argus silence remove 3')
    .argument('<id>', 'from "argus silence list"', parseCount)
    .action((id: number) => run(program, load(), ({ unsilence }, client) => unsilence(client, id)));
}

export function addNoiseCommands(program: Command): void {
  const group = define(
    program,
    'noise',
    "set a hold, cooldown or storm limit on your own profiles' messages",
    'argus noise set velocity --hold 1m --cooldown 1h',
    'argus noise list',
  );

  withNoiseOptions(
    define(
      group,
      'set <profile>',
      'quieten a profile, or a pattern with *, at every destination',
      'argus noise set velocity --hold 1m --cooldown 1h --storm 10',
    ),
  ).action((profile: string, flags: NoiseFlags) =>
    run(program, load(), ({ setRule }, client) => setRule(client, profile, flags)),
  );

  define(group, 'list', 'show the noise rules', 'argus noise list').action(() =>
    run(program, load(), ({ showRules }, client) => showRules(client)),
  );

  define(group, 'remove <profile>', 'remove a noise rule', 'argus noise remove velocity').action((profile: string) =>
    run(program, load(), ({ removeRule }, client) => removeRule(client, profile)),
  );
}
