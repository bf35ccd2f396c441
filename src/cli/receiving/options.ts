// What several commands take. This file is loaded at every start, so it imports none of their code.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseCount } from '../core/arguments.js';

export interface FilterFlags {
  profile?: string[];
  severity?: string[];
}

export interface NoiseFlags {
  hold?: string;
  cooldown?: string;
  /** False for no summaries. */
  storm?: number | false;
}

/** PostgreSQL would take a bare number for seconds, where the user may have meant minutes. */
export function parseDuration(text: string): string {
  if (/^\s*[\d.]+\s*$/.test(text) && Number(text) !== 0)
    throw new InvalidArgumentError('Give it a unit, as in 30s, 10m, 2h or 1d.');
  return text;
}

/** An option that may be given several times. A variadic one would swallow the arguments after it. */
export function repeated(flags: string, description: string): Option {
  return new Option(flags, `${description}; may be repeated`).argParser((value: string, earlier: string[] = []) => [
    ...earlier,
    value,
  ]);
}

export function withFilters(target: Command): Command {
  return target
    .addOption(repeated('--profile <pattern>', 'only this profile, where * stands for anything'))
    .addOption(repeated('--severity <severity>', 'only profiles of this severity'));
}

export function withNoiseOptions(target: Command): Command {
  return target
    .option('--hold <duration>', 'send an alert only once it has been open this long', parseDuration)
    .option('--cooldown <duration>', 'send one key at most this often', parseDuration)
    .option('--storm <count>', 'past this many messages of a profile in a minute, send a summary instead', parseCount)
    .option('--no-storm', 'send no summaries');
}
