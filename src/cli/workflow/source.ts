import { existsSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { QueryError } from '../../profiles/core/errors.js';
import type { ProfileSpec } from '../../profiles/core/spec.js';
import { parseKey } from '../../profiles/file-format.js';
import { decodeProfile, isSqlFile, readProfile } from '../../profiles/files.js';

export type Source = Omit<ProfileSpec, 'name'> & { readonly name?: string };

/** An argument that is a query, a file, or "-" for standard input. `key` is the text of --key. */
export async function readSource(argument: string, key?: string): Promise<Source> {
  const isFile = existsSync(argument) || (isSqlFile(argument) && !/^\s*(select|with)\s/i.test(argument));
  const source: Source = argument === '-' ? await readInput() : isFile ? readProfile(argument) : { query: argument };
  try {
    return key === undefined ? source : { ...source, key: parseKey(key) };
  } catch (error) {
    throw new QueryError(`--key ${(error as Error).message}`);
  }
}

async function readInput(): Promise<Source> {
  const file = '<stdin>';
  const { name, ...source } = decodeProfile(await buffer(process.stdin), file);
  return name === file ? source : { ...source, name };
}
