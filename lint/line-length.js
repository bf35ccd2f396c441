// Fails if a line of TypeScript or SQL passes the formatter's width. The formatter breaks neither strings nor comments.
import { execFileSync } from 'node:child_process';
import console from 'node:console';
import { existsSync, readFileSync } from 'node:fs';
import process from 'node:process';

const { printWidth } = JSON.parse(readFileSync('.prettierrc.json', 'utf8'));
/** Released migrations are never edited. */
const RELEASED = /^migrations\/00[1-7]_/;

const listing = ['ls-files', '-z', '--cached', '--others', '--exclude-standard', '*.ts', '*.tsx', '*.sql'];
const paths = execFileSync('git', listing, { encoding: 'utf8' }).split('\0');

for (const path of paths.filter((each) => existsSync(each) && !RELEASED.test(each))) {
  for (const [at, line] of readFileSync(path, 'utf8').split(/\r?\n/).entries()) {
    const columns = [...line].length;
    if (columns <= printWidth) continue;
    console.error(`${path}:${at + 1}: ${columns} columns, and at most ${printWidth} are allowed`);
    process.exitCode = 1;
  }
}
