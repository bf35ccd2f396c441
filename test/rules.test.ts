import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect } from 'chai';
import { RULE_TABLE, RULES } from '../rete/core/rules.js';
import { createProgram } from '../src/cli/program.js';

const at = (path: string) => new URL(`../${path}`, import.meta.url);
const files: string[] = Object.values(RULE_TABLE).map(({ file }) => file);
/** What several rules have in common. */
const HELPERS = ['rete/rules/index-terms.ts'];

describe('the table of rules', () => {
  it('names files that exist, and every file of rete/rules', () => {
    expect(files.filter((file) => !existsSync(at(file)))).to.eql([]);
    expect([...files, ...HELPERS]).to.include.members(readdirSync(at('rete/rules')).map((f) => `rete/rules/${f}`));
  });

  it('is the one in docs/design.md', () => {
    const [, section] = readFileSync(at('docs/design.md'), 'utf8').split(/^#+ The rules$/m);
    const rows = section.split(/^#/m)[0].match(/^\| `.*/gm);
    expect(rows).to.eql(Object.entries(RULE_TABLE).map(([name, r]) => `| \`${name}\` | ${r.does} | \`${r.file}\` |`));
  });

  it('is in the help of argus run', () => {
    let help = '';
    const run = createProgram().commands.find((command) => command.name() === 'run');
    run?.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    for (const name of RULES) expect(help.replace(/ +/g, ' ')).to.include(`${name} ${RULE_TABLE[name].does}`);
  });
});
