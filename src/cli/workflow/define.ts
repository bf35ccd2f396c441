import type { Command } from 'commander';
import type { Client } from '../../database/database.js';

export function define(program: Command, name: string, description: string, ...examples: string[]): Command {
  return program
    .command(name)
    .description(description)
    .addHelpText('after', `\nExample:\n${examples.map((example) => `  $ ${example}`).join('\n')}`);
}

/** Loads a command's code, and runs it on the user's connection. */
export async function run<Code>(
  program: Command,
  code: Promise<Code>,
  work: (code: Code, client: Client) => Promise<void>,
): Promise<void> {
  const [{ asUser }, loaded] = await Promise.all([import('./connection.js'), code]);
  await asUser(program.opts(), (client) => work(loaded, client));
}
