// Reads are synchronous: for thousands of small files that is quicker, and cannot run out of descriptors.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { NotFoundError, QueryError } from './core/errors.js';
import type { ProfileSpec } from './core/spec.js';
import { parseProfile } from './file-format.js';

const EXTENSION = /\.sql$/i;
/** Twice what registration accepts as a query. */
const MAX_FILE_BYTES = 2 * 1024 * 1024;

export function isSqlFile(path: string): boolean {
  return EXTENSION.test(path);
}

/** `file` is for errors, and for the name unless the header gives one. */
export function decodeProfile(bytes: Uint8Array, file: string): ProfileSpec {
  const notText = (): QueryError => new QueryError('it is not UTF-8 text', { file, hint: 'Save it as UTF-8.' });
  if (bytes.includes(0)) throw notText();
  let text: string;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw notText();
  }
  // macOS stores the accents of a file's name apart from their letters.
  return parseProfile(text, file, basename(file).replace(EXTENSION, '').normalize());
}

export function readProfile(file: string): ProfileSpec {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats || stats.isDirectory()) throw new NotFoundError(`There is no file ${file}.`);
  if (stats.size > MAX_FILE_BYTES)
    throw new QueryError(`it has more than ${MAX_FILE_BYTES} bytes`, {
      file,
      hint: 'Put long lists of values in a table, and join to it.',
    });
  return decodeProfile(readFileSync(file), file);
}

function listFiles(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.'))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      const isFolder = (entry.isSymbolicLink() ? statSync(path, { throwIfNoEntry: false }) : entry)?.isDirectory();
      return isFolder ? listFiles(path) : isSqlFile(path) ? [path] : [];
    });
}

/**
 * Every .sql file in a folder and those below it, except what is hidden.
 * An empty one is more likely a wrong path than a wish to have no profiles.
 */
export function readProfiles(folder: string): ProfileSpec[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new NotFoundError(`There is no folder ${folder}.`, 'For one file, use "argus add --replace".');
  const files = listFiles(folder).sort();
  if (files.length === 0) throw new NotFoundError(`There is no .sql file in ${folder}.`);
  return files.map(readProfile);
}
