import type { Command } from 'commander';
import type { Format } from '../../documents/command.js';
import type { JsonLoadOptions } from '../../documents/load.js';
import { briefly, type DatabaseOptions } from '../core/database.js';
import { define } from '../workflow/define.js';

function addLoader(program: Command, format: Format, what: string, example: string): Command {
  return define(program, `load-${format}`, `append ${what} to a token table, for patterns and paths to match`, example)
    .argument('<file>', 'the document, or - for standard input')
    .requiredOption('--table <name>', 'the token table, which is created if it is missing')
    .option('--encoding <name>', "the document's encoding", 'utf-8')
    .action((file: string, options: JsonLoadOptions) => {
      const global = program.opts<DatabaseOptions>();
      return briefly(global, async (url) =>
        (await import('../../documents/command.js')).loadAndReport(url, format, file, {
          ...options,
          json: global.json,
        }),
      );
    });
}

export function addLoadingCommands(program: Command): void {
  addLoader(program, 'xml', 'an XML document', 'argus load-xml articles.xml --table tokens');
  addLoader(
    program,
    'json',
    'JSON or JSON Lines',
    'gunzip -c orders.jsonl.gz | argus load-json - --table tokens --root order',
  ).option('--root <name>', 'the element that each top-level value becomes', 'json');
}
