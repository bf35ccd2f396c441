import { mkdirSync, writeFileSync } from 'node:fs';
import { expect } from 'chai';
import * as library from '../../src/profiles/index.js';
import { useCommand } from '../support/command.js';
import { examplesOf } from '../tools/examples.js';
import { rows, useFolders, useTeam } from './support.js';

const [schema, ...examples] = examplesOf('docs/workflow.md');
const AsyncFunction = (async () => {}).constructor as FunctionConstructor;

describe('the commands of an analyst', () => {
  const team = useTeam(`SET TimeZone = UTC; ${schema.text}`);
  const folderOf = useFolders();
  const start = useCommand();
  const url = () => `${team.db.urlFor(`${team.db.name}_ann`)}?options=-c%20TimeZone%3DUTC`;
  const home = process.cwd();
  before(() => team.db.start());
  after(() => process.chdir(home));

  /** In this process, which is many times quicker than starting one. */
  async function argus(args: string[], database = url()) {
    // Loaded as the commands load their own code: mocha's loader would make second copies of the modules.
    const [{ createProgram }, { describeError }] = await Promise.all([
      import('../../src/cli/program.js'),
      import('../../src/cli/core/errors.js'),
    ]);
    const { log } = console;
    const listeners = (['SIGINT', 'SIGTERM'] as const).map((signal) => ({ signal, known: process.listeners(signal) }));
    const lines: string[] = [];
    console.log = (line: string) => lines.push(line);
    try {
      await createProgram().parseAsync([...args, '--database-url', database], { from: 'user' });
    } catch (error) {
      lines.push(`argus: ${describeError(error)}`);
    } finally {
      console.log = log;
      for (const { signal, known } of listeners)
        for (const listener of process.listeners(signal)) if (!known.includes(listener)) process.off(signal, listener);
    }
    if (team.db.engine) await team.db.sync();
    return lines.join('\n');
  }
  const json = async (args: string[], database?: string) =>
    JSON.parse(await argus([...args, '--json'], database)) as Record<string, unknown>;

  it('do what docs/workflow.md shows', async () => {
    process.chdir(folderOf({}));
    mkdirSync('profiles');
    for (const { file, language, text } of examples) {
      if (file) writeFileSync(file, text);
      else if (language === 'sql') await team.ann.query(text);
      else if (language === 'ts')
        await (
          AsyncFunction('library', 'client', text.replace(/^import (.*) from 'pg-argus'/, 'const $1 = library')) as (
            ...args: unknown[]
          ) => Promise<void>
        )(library, team.ann);
      else {
        for (const [command, ...shown] of text
          .split(/^\$ argus /m)
          .slice(1)
          .map((each) => each.trimEnd().split('\n'))) {
          const printed = await argus([...command.matchAll(/"([^"]*)"|\S+/g)].map(([word, quoted]) => quoted ?? word));
          if (shown.length > 0) expect(printed, command).to.equal(shown.join('\n'));
          else expect(printed, command).to.not.match(/^argus: |^$/);
        }
      }
    }
    expect(await rows(team.ann, 'SELECT name FROM argus.profiles ORDER BY 1')).to.eql(
      ['busy_account', 'large', 'quite_large'].map((name) => ({ name })),
    );
    expect((await library.triageHistory(team.ann, 1)).map(({ action }) => action)).to.include.members([
      'acknowledged',
      'assigned',
      'noted',
      'closed',
      'reopened',
    ]);
  });

  it('list and show profiles, and print a file that applies unchanged', async () => {
    await argus([
      'add',
      'odd',
      'SELECT id AS "A,b", amount FROM transfers WHERE amount > 9800',
      '--key',
      '"A,b", AMOUNT',
      '--every',
      '5 min',
      '--description',
      '\x1B[2Jgone',
    ]);
    await argus(['pause', 'odd']);
    expect(await argus(['list', 'OD'])).to.match(/^name +state.*\nodd +paused/);
    expect(await argus(['show', 'odd']))
      .to.include('\\u001b[2Jgone')
      .and.not.include('\x1B');
    expect(await argus(['show', 'odd', '--history'])).to.match(/_ann\nenabled: true -> false[^]*_ann {2}version 1/);
    await argus([
      'add',
      'odd',
      'SELECT id AS "A,b", amount FROM transfers WHERE amount > 9800',
      '--replace',
      '--description',
      'plain',
    ]);
    expect(await json(['apply', folderOf({ 'odd.sql': await argus(['show', 'odd', '--sql']) })])).to.include({
      unchanged: 1,
    });
  });

  it('compare a file with the profile of its name', async () => {
    await argus(['add', 'twin', 'SELECT id FROM transfers WHERE id < 4']);
    const folder = folderOf({ 'twin.sql': '-- severity: low\nSELECT id FROM transfers WHERE id BETWEEN 3 AND 4' });
    const file = `${folder}/twin.sql`;
    expect(await argus(['backtest', file])).to.match(
      /Against twin: 1 gained, 2 lost, 1 kept[^]*Gained:\nid\n 4[^]*Lost:\nid\n 1\n 2/,
    );
    expect(await json(['backtest', file])).to.nested.include({ count: 2, 'difference.kept': 1 });
  });

  it('exit with a code for each kind of failure', async () => {
    const folder = folderOf({ 'new.sql': 'SELECT 1 AS one' });
    const [refused, missing, different] = await Promise.all(
      [
        start(['add', 'x', '-', '--json', '--database-url', url()], { input: '-- severity: low\nSELECT nothing' }),
        start(['ack', '999', '--database-url', url()]),
        start(['apply', folder, '--check', '--database-url', url()]),
      ].map(({ finished }) => finished),
    );
    expect([refused.status, missing.status, different.status]).to.eql([2, 3, 4]);
    expect(JSON.parse(refused.stdout)).to.nested.include({ 'error.line': 2, 'error.column': 8 });
    expect(different.stdout).to.include('+SELECT 1 AS one');
  });

  it('does not take a misspelt profile for a quiet one', async () => {
    expect(await argus(['alerts', '--profile', 'lrage'])).to.include('no profile named "lrage"');
  });

  it('say what to grant or install, and verify and uninstall in JSON', async () => {
    expect(await argus(['backtest', 'SELECT 1 AS one'], team.db.urlFor(`${team.db.name}_reader`))).to.include(
      'grant_analyst',
    );
    await team.db.add('checked', 'SELECT id FROM transfers WHERE id = 1');
    expect((await json(['verify', 'checked'], team.db.url))[0]).to.include({ name: 'checked', agrees: true });
    await team.db.stop();
    expect(await json(['uninstall', '--yes'], team.db.url)).to.eql({ uninstalled: true });
    expect(await argus(['list'])).to.include('argus install');
  });
});
