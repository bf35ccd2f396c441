import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { serverAccount } from '../../src/embedded/account.js';
import { findBinaries } from '../../src/embedded/binaries.js';
import { skip } from './fixtures.js';

/** The path of a program that comes with the PostgreSQL of private servers. Skips the test if there is none. */
export function postgresProgram(context: Mocha.Context, name: string) {
  return locate(context, name, [findBinaries(serverAccount())]);
}

/** The path of any other program. Skips the test if there is none. */
export function systemProgram(context: Mocha.Context, name: string) {
  return locate(context, name, [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin']);
}

function locate(context: Mocha.Context, name: string, folders: string[]) {
  return folders.map((folder) => join(folder, name)).find(existsSync) ?? skip(context, `${name} is not installed`);
}
