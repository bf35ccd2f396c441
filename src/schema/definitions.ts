import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export interface Definitions {
  files: { path: string; text: string }[];
  hash: string;
}

/** Later folders may use what earlier ones define. Any that is not listed goes just before the engine's. */
const FIRST_FOLDERS = ['access', 'capture', 'registration', 'sync'];
const LAST_FOLDER = 'engine';

/** The current text of every database function, trigger and view, in the order in which to apply it. */
export async function readDefinitions(): Promise<Definitions> {
  const root = findRoot();
  const paths = (await readdir(root, { recursive: true }))
    .filter((path) => path.endsWith('.sql'))
    .map((path) => path.replaceAll('\\', '/'))
    .sort()
    .sort((a, b) => rank(a) - rank(b));
  const files = await Promise.all(
    paths.map(async (path) => ({ path, text: (await readFile(join(root, path), 'utf8')).replaceAll('\r\n', '\n') })),
  );
  return { files, hash: createHash('sha256').update(JSON.stringify(files)).digest('hex') };
}

function rank(path: string): number {
  const [folder] = path.split('/');
  if (FIRST_FOLDERS.includes(folder)) return FIRST_FOLDERS.indexOf(folder);
  return FIRST_FOLDERS.length + (folder === LAST_FOLDER ? 1 : 0);
}

/** The compiled file lies one folder deeper than its source. */
function findRoot(): string {
  const root = ['../../sql', '../../../sql']
    .map((path) => fileURLToPath(new URL(path, import.meta.url)))
    .find((path) => existsSync(path));
  if (!root) throw new Error('The folder sql/ is missing from the pg-argus package. Install the package again.');
  return root;
}
