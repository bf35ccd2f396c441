import type { Command } from 'commander';
import { define, run } from '../workflow/define.js';

export function addStreamCommands(program: Command): void {
  define(
    program,
    'streams',
    'list the streams that you may see; exit 1 if one has failed',
    'argus streams',
    'argus streams --json',
  ).action(() => run(program, import('../actions/streams.js'), ({ listStreams }, client) => listStreams(client)));

  define(
    program,
    'models',
    'list the models and their accuracy, or show what one has learnt',
    'argus models',
    'argus models scored',
  )
    .argument('[name]', 'a stream or a model instance')
    .action((name: string | undefined) =>
      run(program, import('../actions/streams.js'), ({ listModels, showModel }, client) =>
        name === undefined ? listModels(client) : showModel(client, name),
      ),
    );
}
